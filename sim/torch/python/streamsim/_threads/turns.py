"""Has the threads of a live run take turns, in the order that the simulator's schedule chooses.

A thread keeps its turn until it takes a lock, waits or sleeps. One that blocks in the system, or computes for long,
loses it to the next, and runs beside the others until it comes back here. Only then does the clock decide anything.
"""

import _thread
import os
import threading
import time

from streamsim._threads import primitives, stalls

_RECHECK = 0.05  # how often a thread that waits for a lock tries it, in case it was released from outside


class Runner:
    """A thread, as it takes turns."""

    def __init__(self) -> None:
        self._gate = _thread.allocate_lock()
        self._gate.acquire()
        self.thread: stalls.SystemThread | None = None
        self.is_inside = False  # A finalizer or a signal handler may take a lock while its thread is in this module.

    def bind(self) -> None:
        """Make it the calling thread's."""
        self.thread = stalls.SystemThread()
        _local.runner = self

    def wake(self) -> None:
        if self._gate.locked():
            self._gate.release()

    def pause(self, seconds: float) -> None:
        self._gate.acquire(timeout=seconds)


_local = threading.local()
_mutex = _thread.allocate_lock()
_holder: Runner | None = None
_ready: list[Runner] = []
_watch: stalls.Watch | None = None  # on the holder, kept by the first thread in line


def own_runner() -> Runner | None:
    """Return the calling thread's runner, unless the thread is in this module already."""
    if not hasattr(_local, "runner"):
        Runner().bind()
    runner: Runner = _local.runner
    return None if runner.is_inside else runner


def _give_turn(runner: Runner | None) -> None:
    global _holder, _watch
    _holder, _watch = runner, None
    if runner is not None:
        _ready.remove(runner)
        runner.wake()


def _pass_turn() -> None:
    _give_turn(_ready[primitives.native.choose(len(_ready)) if len(_ready) > 1 else 0] if _ready else None)


def _line_up(runner: Runner) -> None:
    if runner is not _holder and runner not in _ready:
        _ready.append(runner)


def _leave(me: Runner) -> None:
    if me in _ready:
        _ready.remove(me)
    if _holder is me:
        _pass_turn()


def _has_stalled(holder: Runner) -> bool:
    global _watch
    if _watch is not None:
        return _watch.sees_stall()
    if holder.thread is not None:
        _watch = stalls.Watch(holder.thread)
    return False


def await_turn(me: Runner) -> None:
    while True:
        with _mutex:
            _line_up(me)
            if _holder is None:
                _pass_turn()
            elif _holder is not me and _ready[0] is me and _has_stalled(_holder):
                _give_turn(me)
            if _holder is me:
                return
        me.pause(stalls.TICK)


class Inside:
    """The scope of a call of the functions below. A thread that is interrupted in it leaves the line."""

    def __init__(self, me: Runner) -> None:
        self._me = me

    def __enter__(self) -> None:
        self._me.is_inside = True

    def __exit__(self, kind: type | None, *_: object) -> None:
        if kind is not None:
            leave(self._me)
        self._me.is_inside = False


def take_turn(me: Runner) -> None:
    """Let the schedule choose who goes on. Its first alternative is the calling thread."""
    with _mutex:
        if _holder is me and not _ready:
            return
        if _holder is me:
            _ready.insert(0, me)
            _pass_turn()
    await_turn(me)


def leave(me: Runner) -> None:
    """Give up the turn, to end or to sleep."""
    with _mutex:
        _leave(me)


def make_ready(runner: Runner) -> None:
    with _mutex:
        _line_up(runner)


def release(lock: _thread.LockType, waiters: list[Runner]) -> None:
    """Let go of a lock. Its waiters line up in one step with that, or the first to notice would come first."""
    with _mutex:
        lock.release()
        for runner in waiters:
            _line_up(runner)
            runner.wake()
        waiters.clear()


def acquire(me: Runner, lock: _thread.LockType, waiters: list[Runner], timeout: float) -> bool:
    """Take a lock, whose release makes its waiters ready. A negative timeout is none."""
    deadline = time.monotonic() + timeout if timeout >= 0 else float("inf")
    take_turn(me)
    while True:
        with _mutex:
            if me in waiters:
                waiters.remove(me)
            if lock.acquire(blocking=False):
                return True
            if time.monotonic() >= deadline:
                return False
            waiters.append(me)
            _leave(me)
        try:
            while me in waiters and lock.locked() and time.monotonic() < deadline:
                me.pause(max(min(_RECHECK, deadline - time.monotonic()), 0))
        except BaseException:
            with _mutex:
                waiters[:] = [other for other in waiters if other is not me]
            raise
        await_turn(me)


def _forget_other_threads() -> None:
    global _mutex, _holder
    _mutex, _holder = _thread.allocate_lock(), None
    _ready.clear()


os.register_at_fork(after_in_child=_forget_other_threads)
