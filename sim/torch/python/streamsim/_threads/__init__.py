"""Tells the simulator of Python's threads and of the order between them, and lets it choose which one runs.

Nearly all of the threading and queue modules is built on Lock, so little else is replaced.
What the replacements do is up to the present policy: that of a lone thread, of a live run, or of a scheduled one.
"""

import _thread
import os
import queue
import threading
import time
from types import ModuleType
from typing import Any

from streamsim._threads import clocks, primitives
from streamsim._threads.live import Live
from streamsim._threads.primitives import Alone, Lock, Policy, SimpleQueue
from streamsim._threads.scheduled import Scheduled

_LIVE, _SCHEDULED_ALONE = 0, 2  # as in streamsim/framework.h

_FORKS = "it forks, as a DataLoader with workers does"
_has_forked = False


def _may_be_scheduled() -> bool:
    return bool(os.environ.get("STREAMSIM_CHANNEL") or os.environ.get("STREAMSIM_REPLAY"))


def _mode() -> int:
    """Return the process's mode, which it chooses now if it has not yet."""
    native = primitives.native
    return native.choose_mode() if native is not None and _may_be_scheduled() else _LIVE


def _policy_for_new_thread() -> Policy:
    alone, native = primitives.policy, primitives.native
    if not isinstance(alone, Alone):
        return primitives.policy
    mode = _mode()
    if mode == _SCHEDULED_ALONE:
        native.give_up_schedule("it has threads, and the token is not one of a search")
    if mode != _LIVE and _has_forked:
        native.give_up_schedule(_FORKS)
    primitives.policy = Live() if mode == _LIVE else Scheduled([lock for lock in alone.held if lock.real.locked()])
    return primitives.policy


def _after_fork_in_parent() -> None:
    global _has_forked
    _has_forked = True
    if isinstance(primitives.policy, Scheduled):
        primitives.native.give_up_schedule(_FORKS)


def _after_fork_in_child() -> None:
    """The threading module has just made its own locks again. As ours, they would order every thread's start and end."""
    global _has_forked
    _has_forked = False
    vars(threading).update(_active_limbo_lock=_thread.RLock(), _shutdown_locks_lock=_thread.allocate_lock())


def _follow_threads(thread_class: Any) -> None:
    start, run, join, is_alive = thread_class.start, thread_class._bootstrap_inner, thread_class.join, thread_class.is_alive

    def start_by_policy(thread: Any) -> None:
        if hasattr(thread, "_streamsim_policy"):
            start(thread)  # It fails, and says why.
        thread._streamsim_policy = _policy_for_new_thread()
        thread._streamsim_policy.start(thread, lambda: start(thread))

    def is_followed(thread: Any) -> bool:
        policy = primitives.policy
        is_ours = isinstance(policy, Live | Scheduled) and getattr(thread, "_streamsim_policy", None) is policy
        return is_ours and thread is not threading.current_thread()

    def join_by_policy(thread: Any, timeout: float | None = None) -> None:
        if not is_followed(thread):
            join(thread, timeout)
        elif primitives.policy.await_end(thread, -1 if timeout is None else max(timeout, 0)):
            join(thread)

    def is_alive_by_policy(thread: Any) -> bool:
        if is_followed(thread):
            join_by_policy(thread, 0)
        return bool(is_alive(thread))

    thread_class.start, thread_class.join, thread_class.is_alive = start_by_policy, join_by_policy, is_alive_by_policy
    thread_class._bootstrap_inner = lambda thread: thread._streamsim_policy.run(thread, lambda: run(thread))


def _is_set(event: Any) -> bool:
    """Python's own reads the flag with no lock."""
    return primitives.policy.read_flag(event._cond._lock, lambda: event._flag)


def _join_all() -> None:
    if isinstance(primitives.policy, Scheduled):
        primitives.policy.join_all()


def install() -> None:
    _follow_threads(threading.Thread)
    replaced: Any = threading
    replaced.Lock, replaced._allocate_lock, replaced._CRLock, replaced.Event.is_set = Lock, Lock, None, _is_set
    replaced._register_atexit(_join_all)
    vars(queue).update(SimpleQueue=SimpleQueue)
    # Unlike a function, and like the original, it does not become a method in a class.
    vars(time).update(sleep=staticmethod(lambda seconds: primitives.policy.sleep(seconds)))
    os.register_at_fork(after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child)
    if _may_be_scheduled():
        clocks.install()


def connect(native: ModuleType) -> None:
    """Begin to tell the simulator, whose library has just been loaded."""
    primitives.native = native
    if isinstance(primitives.policy, Live) and _mode() != _LIVE:
        if _thread._count() > 0:
            native.give_up_schedule("it starts a thread before it imports PyTorch")
        primitives.policy = Alone()


def disconnect() -> None:
    """Leave the threads to the system, since Python is about to shut down."""
    primitives.policy.end()
    primitives.policy = Policy()
