"""The values of collectives. A rank sends its part at the call, and fetches the others' when it needs the result."""

import _thread
import ctypes
import dataclasses
from collections.abc import Callable, Sequence
from typing import NoReturn

import torch
from torch import Tensor

from streamsim import _native
from streamsim._nccl.mailbox import Call, Mailbox, Slot, StuckError, stack_here
from streamsim._nccl.meetings import Wait
from streamsim._nccl.stream_order import Step

# It combines the values that the ranks have for one tensor, in the order of the ranks.
Reduce = Callable[[list[Tensor]], Tensor]

_EVERY_STREAM = -1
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
    step: Step | None = None


_unfinished: dict[int, _Batch] = {}
_finishing = _thread.RLock()  # It is the system's, so that it orders none of the program's threads.


def start(number: int, plan: Plan, mailbox: Mailbox, channel: str, timeout: float, step: Step | None) -> None:
    """Send this rank's part, as part of a numbered batch on the current stream. Only NCCL's batches have a step."""
    if len(_unfinished) >= _MOST_UNFINISHED:
        _finish_arrived()
    call = Call(mailbox.rank, plan.description, stack_here())
    peers = sorted((plan.sends.keys() | plan.receives.keys()) - {mailbox.rank})
    slots = [mailbox.exchange(channel, peer, call, map(_bytes_of, plan.sends.get(peer, ()))) for peer in peers]
    own = bytearray().join(map(_bytes_of, plan.sends.get(mailbox.rank, ())))
    _unfinished.setdefault(number, _Batch(step=step)).exchanges.append(_Exchange(plan, call, mailbox, slots, own, timeout))
    if step is not None and (cycle := step.add(call, [slot.meeting for slot in slots])):
        _report_cycle(cycle)
    note_stream_waits(number)
    for address, size in {(view.data_ptr(), _extent(view)) for views in plan.receives.values() for view in views}:
        _native.expect_arrival(number, address, size, finish)
    _native.set_collectives_unfinished(True)


def note_stream_waits(number: int) -> None:
    batch = _unfinished.get(number, _Batch())
    batch.streams.add(_native.current_stream(-1))
    if batch.step is not None:
        batch.step.hold_up_current_stream()


def has_arrived(number: int) -> bool:
    batch = _unfinished.get(number, _Batch())
    return all(exchange.mailbox.has(slot) for exchange in batch.exchanges for slot in exchange.slots)


def finish(number: int) -> None:
    """Wait for the other ranks' parts of a batch, and write its results."""
    with _finishing:
        batch = _unfinished.pop(number, _Batch())
        try:
            for exchange in batch.exchanges:
                _write_results(exchange.plan, _fetch(exchange))
        finally:
            _native.drop_arrivals(number)
            _native.set_collectives_unfinished(bool(_unfinished))


def finish_on_stream(stream: int = _EVERY_STREAM) -> None:
    for number, batch in list(_unfinished.items()):
        if stream == _EVERY_STREAM or stream in batch.streams:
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
        if other.description != own.description:
            differences = " where ".join(f"rank {call.rank} calls {call.description}" for call in calls)
            _fail(f"the ranks' collectives differ, or come in different orders: {differences}", calls, deadlock=False)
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


def _report_cycle(cycle: list[Wait]) -> None:
    """The program may go on, since all its values have been sent."""
    cycle.sort(key=lambda wait: wait.call.rank)
    waits = ", and ".join(f"rank {wait.call.rank} has {wait.call.description} behind {wait.earlier.description}" for wait in cycle)
    advice = "a send may wait for its receive, so change the order on one rank, or use batch_isend_irecv"
    calls = [call for wait in cycle for call in (wait.earlier, wait.call)]
    _report(f"the ranks' streams wait for each other: {waits}; {advice}", calls, deadlock=True)


def _report(message: str, calls: list[Call], deadlock: bool) -> None:
    sites = []
    for call in calls:
        site = 0
        for function, file, line in call.stack:
            site = _native.site_of_frame(site, function, file, line)
        sites.append(site)
    _native.report(message, deadlock, sites)


def _fail(message: str, calls: list[Call], deadlock: bool) -> NoReturn:
    _report(message, calls, deadlock)
    for number in list(_unfinished):  # The communicator is lost, and later collectives would only repeat this.
        del _unfinished[number]
        _native.drop_arrivals(number)
    raise torch.distributed.DistBackendError(f"streamsim: {message}")
