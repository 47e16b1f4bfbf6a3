"""The threads of a live run. They wait in real time, and take turns as the schedule chooses."""

import os
from collections.abc import Callable
from typing import Any

from streamsim._threads import primitives, turns
from streamsim._threads.primitives import Lock, Policy, Shared


class _Life:
    """What is known of a thread from its start to its end."""

    def __init__(self) -> None:
        self.process = os.getpid()
        self.runner = turns.Runner()
        self.order = Shared()
        self.running = Lock()
        self.running.acquire()


class Live(Policy):
    def is_tracking(self) -> bool:
        """Until the first call of the simulator there is nothing to order, and a process may still fork."""
        native = primitives.native
        return primitives.policy is self and native is not None and native.has_started() and not native.in_bad_fork()

    def _runner(self) -> turns.Runner | None:
        return turns.own_runner() if self.is_tracking() else None

    def acquire(self, lock: Lock, timeout: float) -> bool:
        me = self._runner()
        if me is None:
            acquired = super().acquire(lock, timeout)
        else:
            with turns.Inside(me):
                acquired = turns.acquire(me, lock.real, lock.waiters, timeout)
        if acquired:
            lock.follow()
        return acquired

    def release(self, lock: Lock) -> None:
        lock.publish()
        me = self._runner()
        if me is None:
            super().release(lock)
            return
        with turns.Inside(me):
            turns.release(lock.real, lock.waiters)

    def read_flag(self, lock: Lock, read: Callable[[], bool]) -> bool:
        if not read() or not self.is_tracking():
            return read()
        with lock:  # The thread that has set the flag may not have let go of it yet.
            return read()

    def sleep(self, seconds: float) -> None:
        me = self._runner()
        if me is None:
            super().sleep(seconds)
            return
        with turns.Inside(me):
            turns.leave(me)
            super().sleep(seconds)
            turns.take_turn(me)

    def start(self, thread: Any, start: Callable[[], None]) -> None:
        life = thread._streamsim_life = _Life()
        life.order.publish()
        await_start = thread._started.wait

        def line_up_and_await_start() -> None:
            """The thread must not get a turn before the system has made it."""
            del thread._started.wait
            me = self._runner()
            if me is not None:
                with turns.Inside(me):
                    turns.make_ready(life.runner)
            await_start()

        thread._started.wait = line_up_and_await_start
        try:
            start()
        except RuntimeError:  # The system has no thread to give.
            life.running.release()
            raise

    def run(self, thread: Any, run: Callable[[], None]) -> None:
        life = thread._streamsim_life
        if primitives.native is not None:
            primitives.native.name_thread(thread.name)
        life.runner.bind()
        if self.is_tracking():
            with turns.Inside(life.runner):
                turns.await_turn(life.runner)
        life.order.follow()
        try:
            run()
        finally:
            if self.is_tracking():
                primitives.native.end_thread()
            life.running.release()
            with turns.Inside(life.runner):
                turns.leave(life.runner)

    def await_end(self, thread: Any, timeout: float) -> bool:
        if thread._streamsim_life.process != os.getpid():  # The child of a fork has no other thread.
            return True
        running: Lock = thread._streamsim_life.running
        has_ended = running.acquire(timeout=timeout)
        if has_ended:
            running.release()
        return has_ended
