"""Programs for `streamsim run`. The argument names one, and the lines of its finding end with that name."""

import os
import queue
import sys
import threading
import time
from collections.abc import Callable

import torch

x, side = torch.zeros(4, device="cuda"), torch.cuda.Stream()
torch.cuda.synchronize()


def in_threads(*functions: Callable[[], object]) -> None:
    threads = [threading.Thread(target=function) for function in functions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def fill_on_side() -> None:
    with torch.cuda.stream(side):
        x.fill_(1)  # query, lock, timeout


def training() -> None:
    weight = torch.ones(4, device="cuda", requires_grad=True)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        loss = (weight * x).sum()
    torch.cuda.current_stream().wait_stream(side)
    loss.backward()
    torch.cuda.synchronize()


def handover() -> None:
    events = queue.Queue[torch.cuda.Event]()

    def produce() -> None:
        time.sleep(3600)
        fill_on_side()
        events.put(side.record_event())

    threading.Thread(target=produce).start()
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    events.get().wait()
    x.add_(1)


def query() -> None:
    x.add_(0)
    was_quick = torch.cuda.current_stream().query()
    torch.cuda.synchronize()
    fill_on_side()
    if not was_quick:
        side.synchronize()
    x.add_(1)  # query


def lock() -> None:
    guard, turns = threading.Lock(), []

    def write() -> None:
        with guard:
            if turns:
                side.wait_stream(torch.cuda.default_stream())
            fill_on_side()
            turns.append("write")

    def read() -> None:
        with guard:
            x.add_(1)  # lock
            turns.append("read")

    in_threads(read, write)


def timeout() -> None:
    done = threading.Event()
    fill_on_side()
    threading.Thread(target=lambda: (side.synchronize(), done.set())).start()
    done.wait(60)
    x.add_(1)  # timeout


def deadlock() -> None:
    first, second = threading.Lock(), threading.Lock()

    def take(outer: threading.Lock, inner: threading.Lock) -> None:
        with outer, inner:  # deadlock
            pass

    in_threads(lambda: take(first, second), lambda: take(second, first))


def values() -> None:
    in_threads(lambda: x.add_(1), lambda: x.mul_(2))
    assert x[0].item() == 2, "the product came first"


def two_devices() -> None:
    torch.ones(4, device="cuda:0", requires_grad=True).to("cuda:1").sum().backward()


def fork() -> None:
    if os.fork() == 0:
        os._exit(0)
    os.wait()
    in_threads(fill_on_side)


globals()[sys.argv[1]]()
