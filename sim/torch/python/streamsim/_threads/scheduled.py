"""The threads of a scheduled process. Each runs only from the simulator's answer to one call until its next.

The simulator decides who gets a lock, so the real one that goes with it is always free by then.
"""

import os
import threading
from collections.abc import Callable
from typing import Any

from streamsim._threads import clocks, primitives
from streamsim._threads.primitives import Lock, Policy, Shared

_FOREVER, _NO_WAIT = -1, -2  # as in streamsim/framework.h
_LONGEST = 1e9  # seconds, whose nanoseconds fit in a word


def _nanoseconds(seconds: float) -> int:
    return int(min(seconds, _LONGEST) * 1e9)


def _wait(call: Callable[[int, int], bool], shared: Shared, timeout: float) -> bool:
    succeeded = call(shared.key, _FOREVER if timeout < 0 else _nanoseconds(timeout) or _NO_WAIT)
    if not succeeded:
        clocks.skip(timeout)
    return succeeded


def _has_child() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


class _Started(Shared):
    """Stands in for the event that a new thread sets, and that its parent waits for as soon as the system has made it."""

    def __init__(self) -> None:
        self.port: int = primitives.native.new_port()
        self._is_set = False

    def is_set(self) -> bool:
        return self._is_set

    def set(self) -> None:
        self._is_set = True
        primitives.native.meet(self.key)

    def wait(self) -> None:
        primitives.native.start_thread(self.port, self.key)
        primitives.native.meet(self.key)

    def _at_fork_reinit(self) -> None:
        pass


class Scheduled(Policy):
    def __init__(self, held: list[Lock]) -> None:
        self._threads: list[threading.Thread] = []  # Those that have ended stay, so that all schedules take the same steps.
        for lock in held:
            primitives.native.lock(lock.key, _FOREVER)

    def is_tracking(self) -> bool:
        return primitives.policy is self

    def acquire(self, lock: Lock, timeout: float) -> bool:
        return _wait(primitives.native.lock, lock, timeout) and lock.real.acquire()

    def release(self, lock: Lock) -> None:
        lock.real.release()
        primitives.native.unlock(lock.key)

    def is_locked(self, lock: Lock) -> bool:
        is_free = self.acquire(lock, 0)
        if is_free:
            self.release(lock)
        return not is_free

    def read_flag(self, lock: Lock, read: Callable[[], bool]) -> bool:
        with lock:
            return read()

    def use(self, shared: Shared, changes: bool) -> None:
        primitives.native.use(shared.key, changes)

    def sleep(self, seconds: float) -> None:
        if seconds < 0 or _has_child():  # Another process keeps real time.
            super().sleep(seconds)
        else:
            clocks.skip(seconds)
        primitives.native.sleep(_nanoseconds(seconds))

    def start(self, thread: Any, start: Callable[[], None]) -> None:
        thread._started = _Started()
        self._threads.append(thread)
        start()

    def join_all(self) -> None:
        """Wait for the threads that Python would wait for, in the system, before it shuts down."""
        for thread in self._threads:  # The list may grow meanwhile.
            if not thread.daemon:
                thread.join()

    def run(self, thread: Any, run: Callable[[], None]) -> None:
        primitives.native.await_first_turn(thread._started.port)
        primitives.native.name_thread(thread.name)
        try:
            run()
        finally:
            primitives.native.end_thread()

    def await_end(self, thread: Any, timeout: float) -> bool:
        return _wait(primitives.native.join, thread._started, timeout)

    def end(self) -> None:
        """Let the daemon threads go on until they wait, while they still can."""
        if any(thread.daemon for thread in self._threads):
            primitives.native.finish()
