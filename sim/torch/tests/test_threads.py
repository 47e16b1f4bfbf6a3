import _thread
import concurrent.futures
import contextlib
import hashlib
import os
import queue
import select
import threading
import time
from collections.abc import Callable, Iterator

import pytest
import torch

import streamsim

Signal = tuple[Callable[[], object], Callable[[], object]]  # to give it, and to wait for it


def by_event() -> Signal:
    event = threading.Event()
    return event.set, event.wait


def by_polled_event() -> Signal:
    event = threading.Event()

    def poll() -> None:
        while not event.is_set():
            time.sleep(0.001)

    return event.set, poll


def by_semaphore() -> Signal:
    semaphore = threading.Semaphore(0)
    return semaphore.release, semaphore.acquire


def by_queue() -> Signal:
    items = queue.SimpleQueue[None]()
    return lambda: items.put(None), items.get


def by_barrier() -> Signal:
    barrier = threading.Barrier(2)
    return barrier.wait, barrier.wait


def by_future() -> Signal:
    future = torch.futures.Future[None]()
    future.then(lambda done: done.wait())
    return lambda: future.set_result(None), future.wait


def by_plain_flag() -> Signal:
    flag: list[None] = []

    def poll() -> None:
        while not flag:
            time.sleep(0.001)

    return lambda: flag.append(None), poll


@pytest.mark.parametrize("make", [by_event, by_polled_event, by_semaphore, by_queue, by_barrier, by_future, by_plain_flag])
def test_one_threads_sync_serves_another_only_through_their_own_order(make: Callable[[], Signal], side: torch.cuda.Stream) -> None:
    x, (give, wait) = torch.empty(4, device="cuda"), make()
    started = threading.Event()

    def produce() -> None:
        started.wait()
        with torch.cuda.stream(side):
            x.fill_(1)
        side.synchronize()
        give()

    producer = threading.Thread(target=produce)
    producer.start()
    started.set()
    wait()
    with streamsim.expect("race") if make is by_plain_flag else contextlib.nullcontext():
        x.sum()
    producer.join()


def test_pool_of_threads_hands_back_order_and_tensors() -> None:
    def compute(value: int) -> torch.Tensor:
        with torch.cuda.stream(torch.cuda.Stream()):
            result = torch.full((4,), value, device="cuda")
            torch.cuda.current_stream().synchronize()
        return result

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        results = list(pool.map(compute, range(6)))
        assert torch.stack(results).sum().item() == 4 * 15


@contextlib.contextmanager
def thread_in_line(action: Callable[[], object]) -> Iterator[None]:
    """In its scope another thread waits for its turn, and then acts."""
    torch.empty(1, device="cuda")
    gate = threading.Event()
    other = threading.Thread(target=lambda: (gate.wait(), action()))
    other.start()
    gate.set()
    yield
    other.join()


def test_thread_that_blocks_in_the_system_loses_its_turn() -> None:
    reader, writer = os.pipe()
    with thread_in_line(lambda: os.write(writer, b"x")):
        assert os.read(reader, 1) == b"x"


def test_thread_that_polls_the_system_loses_its_turn() -> None:
    reader, writer = os.pipe()
    with thread_in_line(lambda: os.write(writer, b"x")):
        assert any(select.select([reader], [], [], 0.005)[0] for _ in range(2000))


def test_thread_keeps_its_turn_while_a_librarys_thread_works_for_it() -> None:
    order, done = [], _thread.allocate_lock()

    def work() -> None:
        hashlib.pbkdf2_hmac("sha256", b"", b"", 150_000)
        done.release()

    with thread_in_line(lambda: order.append("other")):
        done.acquire()
        _thread.start_new_thread(work, ())
        done.acquire()
        order.append("holder")
    assert order == ["holder", "other"]


def test_backward_runs_on_the_thread_that_calls_it() -> None:
    x, threads = torch.ones(4, device="cuda", requires_grad=True), []
    x.register_hook(lambda _: threads.append(threading.current_thread()))
    x.sum().backward()
    assert threads == [threading.current_thread()]


def test_loader_with_workers_pins_its_batches() -> None:
    data = torch.utils.data.TensorDataset(torch.arange(32))
    loader = torch.utils.data.DataLoader(data, batch_size=4, num_workers=2, pin_memory=True, multiprocessing_context="fork")
    total = torch.zeros(4, dtype=torch.int64, device="cuda")
    for (batch,) in loader:
        assert batch.is_pinned()
        total += batch.cuda(non_blocking=True)
    assert total.sum().item() == sum(range(32))
