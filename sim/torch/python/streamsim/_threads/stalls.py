"""Tells when the thread that has the turn should lose it: when it blocks in the system, or computes for long.

A thread that only waits for its own process is not blocked, however long a busy machine makes that take.
"""

import _thread
import os
import threading
import time

from streamsim._threads import primitives

TICK = 0.004  # how often a stall is looked for, in seconds
_IDLE_TICKS = 3  # after which a sleeping thread is blocked, if nothing works for it
_DOZING_TICKS = 25  # the same for one that wakes now and then, as an event loop does
_ASLEEP_TICKS = 250  # after which either is blocked in any case, since a library's thread may never rest
_LONGEST_TURN = 1.0  # in seconds of its processor time


def _is_runnable(system_id: int) -> bool:
    try:
        with open(f"/proc/self/task/{system_id}/stat", "rb") as status:
            return status.read().rpartition(b")")[2].split()[0] in (b"R", b"D")
    except OSError:  # It has ended.
        return False


def _process_is_working() -> bool:
    """Report whether the simulator is answering a call, or a thread that is not Python's, such as OpenMP's, has work."""
    if primitives.native.is_answering():
        return True
    threads = {int(name) for name in os.listdir("/proc/self/task")}
    # threading.enumerate would take a lock that the sleeping thread may hold.
    pythons = {thread.native_id for thread in list(vars(threading)["_active"].values())} | {_thread.get_native_id()}
    return any(_is_runnable(thread) for thread in threads - pythons)


def _score(score: int, holds: bool) -> int:
    """It grows only while something holds at four ticks in five, which a wait for Python's own lock does not."""
    return score + 1 if holds else max(score - 4, 0)


class SystemThread:
    """The calling thread, as the system knows it."""

    def __init__(self) -> None:
        self.id = _thread.get_native_id()
        self._clock = time.pthread_getcpuclockid(_thread.get_ident())

    def processor_time(self) -> float:
        try:
            return time.clock_gettime(self._clock)
        except OSError:  # It has ended.
            return 0


class Watch:
    """Follows a thread through one turn."""

    def __init__(self, thread: SystemThread) -> None:
        self._thread = thread
        self._began = self._used = thread.processor_time()
        self._idle = self._dozing = self._asleep = 0

    def sees_stall(self) -> bool:
        """Look at the thread again, a tick later."""
        before, self._used = self._used, self._thread.processor_time()
        is_asleep = not _is_runnable(self._thread.id)
        is_idle = is_asleep and not _process_is_working()
        self._idle = self._idle + 1 if is_idle and self._used == before else 0
        self._dozing, self._asleep = _score(self._dozing, is_idle), _score(self._asleep, is_asleep)
        is_blocked = self._idle >= _IDLE_TICKS or self._dozing >= _DOZING_TICKS or self._asleep >= _ASLEEP_TICKS
        return is_blocked or self._used - self._began > _LONGEST_TURN
