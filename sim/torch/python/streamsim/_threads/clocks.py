"""The clocks of a process that may be scheduled. A sleep or a timeout there takes no real time, and moves them on instead."""

import queue
import sys
import threading
import time
from collections.abc import Callable

from streamsim._threads import primitives

_LEAP = 24 * 3600  # seconds
_LIBRARIES = frozenset([*sys.stdlib_module_names, "streamsim", "torch"])

_skipped = 0.0


def skip(seconds: float) -> None:
    global _skipped
    _skipped += seconds


def _moved_on(clock: Callable[[], float], ticks_in_second: int) -> Callable[[], float]:
    def read() -> float:
        native = primitives.native
        is_programs = sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
        # The program's course may depend on the reading, so a search goes through it again as if on a very slow machine.
        if is_programs and native is not None and native.has_started() and native.is_scheduled() and native.read_clock():
            skip(_LEAP)
        now = clock()
        return now + type(now)(_skipped * ticks_in_second)

    return staticmethod(read)  # Like the original, it does not become a method in a class.


def install() -> None:
    for name in ("time", "monotonic", "perf_counter"):
        setattr(time, name, _moved_on(getattr(time, name), 1))
        setattr(time, f"{name}_ns", _moved_on(getattr(time, f"{name}_ns"), 10**9))
    vars(threading).update(_time=time.monotonic)
    vars(queue).update(time=time.monotonic)
