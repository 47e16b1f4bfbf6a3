"""What takes the place of Python's own lock and simple queue, and the policies that are no business of the simulator's."""

import _thread
import collections
import itertools
import queue
import threading
import time
import types
from collections.abc import Callable
from typing import Any

# It is streamsim._native, once PyTorch is being imported.
native: Any = None

real_sleep = time.sleep
_keys = itertools.count(1)


class Shared:
    """Something that threads share. The simulator knows it by a key, once it has been used."""

    _key = 0

    @property
    def key(self) -> int:
        self._key = self._key or next(_keys)
        return self._key

    def publish(self) -> None:
        if policy.is_tracking():
            native.release(self.key)

    def follow(self) -> None:
        """Order the calling thread after all that came before each call of publish so far."""
        if self._key:
            native.acquire(self._key)

    def __del__(self) -> None:
        if self._key and policy and policy.is_tracking():  # The globals may be gone by the end.
            native.drop_order(self._key)


class Policy:
    """How threads wait for each other. This one leaves that to the system. A negative timeout is none."""

    def is_tracking(self) -> bool:
        """Report whether the simulator is to hear of the order between threads."""
        return False

    def acquire(self, lock: "Lock", timeout: float) -> bool:
        return lock.real.acquire(timeout=timeout)

    def release(self, lock: "Lock") -> None:
        lock.real.release()

    def is_locked(self, lock: "Lock") -> bool:
        return lock.real.locked()

    def read_flag(self, lock: "Lock", read: Callable[[], bool]) -> bool:
        """Read a flag that is set under a lock."""
        return read()

    def use(self, shared: Shared, changes: bool) -> None:
        """Come just before a use of something that no lock guards."""

    def sleep(self, seconds: float) -> None:
        real_sleep(seconds)

    def start(self, thread: threading.Thread, start: Callable[[], None]) -> None:
        start()

    def run(self, thread: threading.Thread, run: Callable[[], None]) -> None:
        """Be all that a thread does, from its first moment to its last."""
        run()

    def await_end(self, thread: threading.Thread, timeout: float) -> bool:
        """Wait until a thread has nothing left to do but to vanish, and report whether that was in time."""
        raise NotImplementedError

    def end(self) -> None:
        """Prepare for Python to shut down."""


class Alone(Policy):
    """The policy until the first thread starts. The scheduler must then learn which locks are held."""

    def __init__(self) -> None:
        self.held: dict[Lock, None] = {}

    def acquire(self, lock: "Lock", timeout: float) -> bool:
        acquired = super().acquire(lock, timeout)
        if acquired:
            self.held[lock] = None
        return acquired

    def release(self, lock: "Lock") -> None:
        self.held.pop(lock, None)
        super().release(lock)


policy: Policy = Alone()


class Lock(Shared):
    def __init__(self) -> None:
        self._at_fork_reinit()

    def _at_fork_reinit(self) -> None:
        self.real = _thread.allocate_lock()
        self.waiters: list[Any] = []  # in a live run

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if timeout != -1 and (not blocking or not 0 <= timeout <= threading.TIMEOUT_MAX):
            return self.real.acquire(blocking, timeout)  # It fails, and says why.
        return policy.acquire(self, timeout if blocking else 0)

    __enter__ = acquire

    def release(self) -> None:
        policy.release(self)

    def __exit__(self, *_: object) -> None:
        policy.release(self)

    def locked(self) -> bool:
        return policy.is_locked(self)

    def _is_owned(self) -> bool:
        """A condition would otherwise try the lock, which gives a search more orders to tell apart."""
        return self.real.locked()


class SimpleQueue(Shared):
    """Like Python's own, its put holds no lock, and so a finalizer may call it."""

    __class_getitem__: Any = classmethod(types.GenericAlias)

    def __init__(self) -> None:
        self._items = collections.deque[tuple[object, Shared]]()
        self._getters = collections.deque[Lock]()

    def put(self, item: object, block: bool = True, timeout: float | None = None) -> None:
        policy.use(self, changes=True)
        order = Shared()
        order.publish()
        self._items.append((item, order))
        while self._getters:
            try:
                self._getters.popleft().release()
            except IndexError:  # Another put has woken the last.
                return

    def get(self, block: bool = True, timeout: float | None = None) -> object:
        deadline = None if timeout is None else time.monotonic() + timeout
        while True:
            getter = Lock()
            getter.acquire()
            policy.use(self, changes=True)
            try:
                item, order = self._items.popleft()
            except IndexError:
                if not block or (deadline is not None and time.monotonic() >= deadline):
                    raise queue.Empty from None
            else:
                order.follow()
                return item
            self._getters.append(getter)
            if not self._items:
                getter.acquire(timeout=-1 if deadline is None else max(deadline - time.monotonic(), 0))

    def put_nowait(self, item: object) -> None:
        self.put(item)

    def get_nowait(self) -> object:
        return self.get(block=False)

    def empty(self) -> bool:
        return self.qsize() == 0

    def qsize(self) -> int:
        policy.use(self, changes=False)
        return len(self._items)
