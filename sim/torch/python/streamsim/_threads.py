"""Tells the simulator of Python's threads and of the order between them, and has them take turns.

Nearly all of the threading and queue modules is built on Lock, so little else is replaced.
"""

import _thread
import collections
import itertools
import queue
import threading
import time
import types
from typing import Any

from streamsim import _turns

_keys = itertools.count(1)
_native: Any = None
_concurrent = False
_sleep = time.sleep


def connect(native: types.ModuleType) -> None:
    global _native
    _native, _turns.choose = native, native.choose


def disconnect() -> None:
    """Let the threads run freely while Python shuts down."""
    global _concurrent
    _concurrent = False


def _is_tracking() -> bool:
    """Until the first call of the simulator there is nothing to order, and a process may still fork."""
    return _concurrent and _native is not None and _native.has_started() and not _native.in_bad_fork()


def _runner() -> _turns.Runner | None:
    return _turns.own_runner() if _is_tracking() else None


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
        if self._key and _concurrent:
            _native.drop_order(self._key)


class Lock:
    def __init__(self) -> None:
        self._lock = _thread.allocate_lock()
        self._order = Order()
        self._waiters: list[_turns.Runner] = []

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        me = _runner()
        if me is None:
            acquired = self._lock.acquire(blocking, timeout)
        else:
            with _turns.Inside(me):
                acquired = _turns.acquire(me, self._lock, self._waiters, timeout if blocking else 0)
        if acquired:
            self._order.acquire()
        return acquired

    __enter__ = acquire

    def release(self) -> None:
        self._order.release()
        self._lock.release()
        me = _runner() if self._waiters else None
        if me is not None:
            with _turns.Inside(me):
                _turns.make_ready(self._waiters)

    def __exit__(self, *_: object) -> None:
        self.release()

    def locked(self) -> bool:
        return self._lock.locked()

    def _at_fork_reinit(self) -> None:
        self._lock, self._waiters = _thread.allocate_lock(), []


class SimpleQueue:
    """Like Python's own, its put holds no lock, and so a finalizer may call it."""

    __class_getitem__: Any = classmethod(types.GenericAlias)

    def __init__(self) -> None:
        self._items = collections.deque[tuple[object, Order]]()
        self._getters = collections.deque[Lock]()

    def put(self, item: object, block: bool = True, timeout: float | None = None) -> None:
        order = Order()
        order.release()
        self._items.append((item, order))
        while self._getters:
            try:
                self._getters.popleft().release()
            except IndexError:  # Another put has woken the last.
                return

    def get(self, block: bool = True, timeout: float | None = None) -> object:
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            try:
                item, order = self._items.popleft()
            except IndexError:
                if not block or (deadline is not None and time.monotonic() >= deadline):
                    raise queue.Empty from None
            else:
                order.acquire()
                return item
            getter = Lock()
            getter.acquire()
            self._getters.append(getter)
            if not self._items:
                getter.acquire(timeout=-1 if deadline is None else max(deadline - time.monotonic(), 0))

    def put_nowait(self, item: object) -> None:
        self.put(item)

    def get_nowait(self) -> object:
        return self.get(block=False)

    def empty(self) -> bool:
        return not self._items

    def qsize(self) -> int:
        return len(self._items)


def _sleep_out_of_turn(seconds: float) -> None:
    me = _runner()
    if me is None:
        return _sleep(seconds)
    with _turns.Inside(me):
        _turns.leave(me)
        _sleep(seconds)
        return _turns.take_turn(me)


class _Life:
    """What is known of a thread from its start to its end."""

    def __init__(self) -> None:
        self.runner = _turns.Runner()
        self.order = Order()
        self.running = Lock()
        self.running.acquire()


def _follow_threads(thread_class: Any) -> None:
    start, run, join, is_alive = thread_class.start, thread_class._bootstrap_inner, thread_class.join, thread_class.is_alive

    def start_after_this(thread: Any) -> None:
        global _concurrent
        _concurrent = True
        if hasattr(thread, "_streamsim"):
            start(thread)  # It fails, and says why.
        life = thread._streamsim = _Life()
        life.order.release()
        me = _runner()
        if me is not None:
            with _turns.Inside(me):
                _turns.make_ready([life.runner])
        try:
            start(thread)
        except RuntimeError:  # The system has no thread to give.
            _turns.leave(life.runner)
            raise

    def run_as_own_thread(thread: Any) -> None:
        life = thread._streamsim
        if _native is not None:
            _native.name_thread(thread.name)
        life.runner.bind()
        if _is_tracking():
            with _turns.Inside(life.runner):
                _turns.await_turn(life.runner)
        life.order.acquire()
        try:
            run(thread)
        finally:
            life.order.release()
            if _is_tracking():
                _native.end_thread()
            life.running.release()
            with _turns.Inside(life.runner):
                _turns.leave(life.runner)

    def join_and_follow(thread: Any, timeout: float | None = None) -> None:
        life = getattr(thread, "_streamsim", None)
        if life is None or thread is threading.current_thread() or not is_alive(thread):
            join(thread, timeout)
        elif life.running.acquire(timeout=-1 if timeout is None else max(timeout, 0)):
            life.running.release()
            join(thread)
        is_alive_or_followed(thread)

    def is_alive_or_followed(thread: Any) -> bool:
        alive: bool = is_alive(thread)
        if not alive and hasattr(thread, "_streamsim"):
            thread._streamsim.order.acquire()
        return alive

    thread_class.start, thread_class._bootstrap_inner = start_after_this, run_as_own_thread
    thread_class.join, thread_class.is_alive = join_and_follow, is_alive_or_followed


def install() -> None:
    _follow_threads(threading.Thread)
    vars(threading).update(Lock=Lock, _allocate_lock=Lock, _CRLock=None)
    vars(queue).update(SimpleQueue=SimpleQueue)
    # Unlike a function, and like the original, it does not become a method in a class.
    vars(time).update(sleep=staticmethod(_sleep_out_of_turn))
