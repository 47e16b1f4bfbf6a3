"""The values of collectives. A rank sends its part at the call, and fetches the others' when it needs the result."""

import _thread
import ctypes
import dataclasses
from collections.abc import Callable, Sequence
from typing import NoReturn

import torch
from torch import Tensor

from streamsim import _native
from streamsim._nccl import findings
from streamsim._nccl.mailbox import Call, Mailbox, Slot, StuckError
from streamsim._nccl.stream_order import EVERY_STREAM

# It combines the values that the ranks have for one tensor, in the order of the ranks.
Reduce = Callable[[list[Tensor]], Tensor]

_MOST_UNFINISHED = 256


def _extent(tensor: Tensor) -> int:
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return (last + 1) * tensor.element_size() if tensor.numel() > 0 else 0


def host_view(tensor: Tensor) -> Tensor:
    """Return a CPU tensor over the bytes of a device's. It does not keep them alive."""
    if tensor.numel() == 0 or tensor.data_ptr() == 0:
        return torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu")
    memory = (ctypes.c_char * _extent(tensor)).from_address(tensor.data_ptr())
    return torch.frombuffer(memory, dtype=tensor.dtype).as_strided(tensor.shape, tensor.stride())


def _bytes_of(view: Tensor) -> memoryview:
    dense = view.contiguous()
    memory = (ctypes.c_char * _extent(dense)).from_address(dense.data_ptr())
    vars(memory).update(owner=dense)
    return memoryview(memory)


@dataclasses.dataclass
class Plan:
    """What one rank sends to each rank and gets from it, itself included. The tensors are host views."""

    description: str  # It must be the same on every rank.
    sends: dict[int, Sequence[Tensor]]
    receives: dict[int, Sequence[Tensor]]
    reduce: Reduce | None = None  # If it is set, every rank's values are for the same tensors.


@dataclasses.dataclass
class _Exchange:
    plan: Plan
    call: Call
    mailbox: Mailbox
    slots: list[Slot]
    own: bytearray
    timeout: float


@dataclasses.dataclass
class _Batch:
    """The exchanges behind one Work, and the streams that cannot finish before they do."""

    exchanges: list[_Exchange] = dataclasses.field(default_factory=list)
    streams: set[int] = dataclasses.field(default_factory=set)
    # It is the system's, so that it orders none of the program's threads.
    finishing: _thread.RLock = dataclasses.field(default_factory=_thread.RLock)


_unfinished: dict[int, _Batch] = {}


def start(number: int, plan: Plan, call: Call, mailbox: Mailbox, channel: str, timeout: float) -> list[Slot]:
    """Send this rank's part, as part of a numbered batch, and return where the other parts will be."""
    if len(_unfinished) >= _MOST_UNFINISHED:
        _finish_arrived()
    peers = sorted((plan.sends.keys() | plan.receives.keys()) - {mailbox.rank})
    slots = [mailbox.exchange(channel, peer, call, map(_bytes_of, plan.sends.get(peer, ()))) for peer in peers]
    own = bytearray().join(map(_bytes_of, plan.sends.get(mailbox.rank, ())))
    _unfinished.setdefault(number, _Batch()).exchanges.append(_Exchange(plan, call, mailbox, slots, own, timeout))
    for address, size in {(view.data_ptr(), _extent(view)) for views in plan.receives.values() for view in views}:
        _native.expect_arrival(number, address, size, finish)
    return slots


def note_stream_waits(number: int) -> None:
    _unfinished.get(number, _Batch()).streams.add(_native.current_stream(-1))


def has_arrived(number: int) -> bool:
    batch = _unfinished.get(number, _Batch())
    return all(exchange.mailbox.has(slot) for exchange in batch.exchanges for slot in exchange.slots)


def finish(number: int) -> None:
    """Wait for the other ranks' parts of a batch, and write its results."""
    batch = _unfinished.get(number, _Batch())
    with batch.finishing:
        try:
            while batch.exchanges:
                _write_results(batch.exchanges[0].plan, _fetch(batch.exchanges[0]))
                del batch.exchanges[0]
        finally:
            batch.exchanges.clear()
            _unfinished.pop(number, None)
            _native.drop_arrivals(number)


def finish_on_stream(stream: int = EVERY_STREAM) -> None:
    for number, batch in list(_unfinished.items()):
        if stream == EVERY_STREAM or stream in batch.streams:
            finish(number)


def _finish_arrived() -> None:
    for number in list(_unfinished):
        if has_arrived(number):
            finish(number)


def _fetch(exchange: _Exchange) -> dict[int, bytearray]:
    own = exchange.call
    payloads = {own.rank: exchange.own}
    for slot in exchange.slots:
        try:
            other, payloads[slot.peer] = exchange.mailbox.take(slot, own, exchange.timeout)
        except StuckError as stuck:
            _fail(str(stuck), stuck.calls, deadlock=True)
        calls = sorted([own, other], key=lambda call: call.rank)
        if other.signature != own.signature:
            differences = " where ".join(f"rank {call.rank} calls {call.description}" for call in calls)
            _fail(f"the ranks' collectives differ, or come in different orders: {differences}", calls, deadlock=False)
        if own.gpu is not None and own.gpu == other.gpu:
            advice = "call torch.cuda.set_device with each rank's own"
            _fail(f"ranks {calls[0].rank} and {calls[1].rank} use the same GPU, which NCCL refuses; {advice}", calls, deadlock=False)
        sent, expected = len(payloads[slot.peer]), sum(view.nbytes for view in exchange.plan.receives.get(slot.peer, ()))
        if sent != expected:
            _fail(
                f"in {own.description}, rank {other.rank} sends {sent} bytes, but rank {own.rank} expects {expected}", calls, deadlock=False
            )
    return payloads


def _split(payload: bytearray, targets: Sequence[Tensor]) -> list[Tensor]:
    values, offset = [], 0
    for target in targets:
        piece = payload[offset : offset + target.nbytes]
        values.append(torch.frombuffer(piece, dtype=target.dtype).view(target.shape) if piece else target)
        offset += target.nbytes
    return values


def _write_results(plan: Plan, payloads: dict[int, bytearray]) -> None:
    values = {rank: _split(payloads[rank], targets) for rank, targets in plan.receives.items()}
    with torch.inference_mode():  # A view may have been made in that mode, and can be written only in it.
        if plan.reduce is None:
            for rank, targets in plan.receives.items():
                for target, value in zip(targets, values[rank], strict=True):
                    target.copy_(value)
            return
        for i, target in enumerate(next(iter(plan.receives.values()), ())):
            target.copy_(plan.reduce([values[rank][i] for rank in plan.receives]))


def _fail(message: str, calls: list[Call], deadlock: bool) -> NoReturn:
    findings.report(message, calls, deadlock)
    for number in list(_unfinished):  # The communicator is lost, and later collectives would only repeat this.
        _unfinished.pop(number, None)
        _native.drop_arrivals(number)
    raise torch.distributed.DistBackendError(f"streamsim: {message}")
