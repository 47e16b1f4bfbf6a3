"""Tells the simulator of Python's threads, and of the order between them.

Everything in the threading and queue modules is built on Lock, so it is enough to replace that.
"""

import _thread
import itertools
import queue
import threading
from types import ModuleType, TracebackType
from typing import Any

_keys = itertools.count(1)
_native: Any = None
_concurrent = False


def connect(native: ModuleType) -> None:
    global _native
    _native = native


def _is_tracking() -> bool:
    return _concurrent and _native is not None and _native.has_started()


class Order:
    """What follows an acquire comes after all that preceded the earlier releases."""

    _key = 0

    def release(self) -> None:
        if _is_tracking():
            self._key = self._key or next(_keys)
            _native.release(self._key)

    def acquire(self) -> None:
        if self._key:
            _native.acquire(self._key)

    def __del__(self) -> None:
        if self._key and _native is not None:
            _native.drop_order(self._key)


class Lock:
    def __init__(self) -> None:
        self._lock = _thread.allocate_lock()
        self._order = Order()

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        acquired = self._lock.acquire(blocking, timeout)
        if acquired:
            self._order.acquire()
        return acquired

    __enter__ = acquire

    def release(self) -> None:
        self._order.release()
        self._lock.release()

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.release()

    def locked(self) -> bool:
        return self._lock.locked()

    def _at_fork_reinit(self) -> None:
        self._lock = _thread.allocate_lock()


def _follow_threads(thread_class: Any) -> None:
    start, run, join = thread_class.start, thread_class._bootstrap_inner, thread_class.join

    def start_after_this(thread: Any) -> None:
        global _concurrent
        _concurrent = True
        thread._streamsim_order = Order()
        thread._streamsim_order.release()
        start(thread)

    def run_as_own_thread(thread: Any) -> None:
        if _native is not None:
            _native.name_thread(thread.name)
        thread._streamsim_order.acquire()
        try:
            run(thread)
        finally:
            thread._streamsim_order.release()
            if _is_tracking():
                _native.end_thread()

    def join_and_follow(thread: Any, timeout: float | None = None) -> None:
        join(thread, timeout)
        if not thread.is_alive() and hasattr(thread, "_streamsim_order"):
            thread._streamsim_order.acquire()

    thread_class.start, thread_class._bootstrap_inner, thread_class.join = start_after_this, run_as_own_thread, join_and_follow


def install() -> None:
    _follow_threads(threading.Thread)
    vars(threading).update(Lock=Lock, _allocate_lock=Lock, _CRLock=None)
    vars(queue).update(SimpleQueue=vars(queue)["_PySimpleQueue"])
