"""A process group's streams, and the order that its calls give. The rules are those of ProcessGroupNCCL.cpp."""

import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from streamsim import _native
from streamsim._nccl import exchanges, findings, ranks
from streamsim._nccl.exchanges import Plan
from streamsim._nccl.mailbox import Call, stack_here

_numbers = itertools.count(1)


class Group:
    """The CUDA side of a process group, whose backend is "nccl" or "gloo"."""

    def __init__(self, group: Any, is_nccl: bool, timeout: float) -> None:
        self.name: str = group.group_name
        self.ranks: list[int] = torch.distributed.get_process_group_ranks(group)  # by their ranks in the group
        self.own: int = self.ranks[group.rank()]
        self._is_nccl, self._timeout = is_nccl, timeout
        self._bound_device: torch.device | None = group.bound_device_id
        self._rank = ranks.join(torch.distributed.group.WORLD)
        self._connected: set[int | None] = set()  # the peers that it has a communicator with, or None for the whole group
        self._streams: dict[tuple[int, int | None], torch.cuda.Stream] = {}
        self._batch: int | None = None  # while calls are coalesced
        self._batch_is_async = False

    def collective(
        self,
        plan: Plan,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        async_op: bool,
        *,
        results: Sequence[Tensor] = (),
        blocks_host: bool = False,
    ) -> Any:
        """Queue a collective, and return its boxed Work. One that is not asynchronous runs on the current stream."""
        name = plan.description.partition(" ")[0]
        plan.description += f" in the group {self.name!r} of ranks {self.ranks}"
        # NCCL's collectives must come in one order on every rank, even those of different groups.
        channel = "nccl" if self._is_nccl else f"gloo-{self.name}"
        device = next(iter([*inputs, *outputs])).device.index if inputs or outputs else torch.cuda.current_device()
        has_tensors = bool(inputs or outputs)  # A barrier chooses its device by itself.
        call = self._call(plan.description, plan.description, device if has_tensors else None)
        self._connect(None, call, blocks_host=False)
        own_stream = async_op or not self._is_nccl
        stream = self._stream_after_current(device) if own_stream else torch.cuda.current_stream(device)
        with torch.cuda.stream(stream):
            number = self._queue(name, plan, call, channel, inputs, outputs, after_earlier=not own_stream)
            held = [*inputs, *outputs] if own_stream else []
            return torch.ops.streamsim.work(list(results or outputs), held, number, blocks_host or not self._is_nccl)

    def transfer(self, tensor: Tensor, view: Tensor, contents: str, peer: int, *, sending: bool, tag: int) -> Any:
        """Queue a send or a receive of a tensor, whose bytes are in a host view."""
        other = self.ranks[peer]
        if other == self.own:
            raise NotImplementedError("streamsim does not simulate a rank that sends to itself; use copy_")
        name, source, destination = ("send", self.own, other) if sending else ("recv", other, self.own)
        # Outside a batch each pair has a stream and a communicator of its own, unless the group was given a device.
        pair = peer if self._bound_device is None and self._batch is None else None
        description = f"{name} of {contents} {'to' if sending else 'from'} rank {other} in the group {self.name!r}"
        call = self._call(contents, description + " (batched)" * (self._batch is not None), tensor.device.index)
        self._connect(pair, call, blocks_host=True)
        plan = Plan(contents, {other: [view]}, {}) if sending else Plan(contents, {}, {other: [view]})
        channel = f"transfer-{self.name}-{source}-{destination}-{pair is None if self._is_nccl else tag}"
        stream = self._stream_after_current(tensor.device.index, pair)
        tensor.record_stream(stream)
        with torch.cuda.stream(stream):
            number = self._queue(name, plan, call, channel, [tensor] * sending, [tensor] * (not sending), after_earlier=False)
            return torch.ops.streamsim.work([tensor], [], number, not self._is_nccl)

    def start_batch(self) -> None:
        self._batch, self._batch_is_async = next(_numbers), False

    def end_batch(self, device: torch.device) -> Any:
        number, self._batch = self._batch, None
        if not self._batch_is_async:
            return None
        with torch.cuda.stream(self._stream(device.index if device.index is not None else torch.cuda.current_device(), None)):
            return torch.distributed.Work.unbox(torch.ops.streamsim.work([], [], number, False))

    def _stream(self, device: int, peer: int | None) -> torch.cuda.Stream:
        if (device, peer) not in self._streams:
            with torch.cuda.device(device):
                stream_id = _native.new_stream(0, "nccl" if self._is_nccl else "gloo")
            self._streams[device, peer] = torch.cuda.get_stream_from_external(stream_id, device)
        return self._streams[device, peer]

    def _stream_after_current(self, device: int, peer: int | None = None) -> torch.cuda.Stream:
        stream = self._stream(device, peer)
        stream.wait_stream(torch.cuda.current_stream(device))
        self._batch_is_async = True
        return stream

    def _call(self, signature: str, description: str, device: int | None) -> Call:
        if not self._is_nccl or device is None:
            return Call(self.own, signature, description, None, stack_here())
        if self._bound_device is not None and self._bound_device.index != device:
            raise torch.distributed.DistBackendError(f"the tensor is on cuda:{device}, but the group's device_id is {self._bound_device}")
        return Call(self.own, signature, description, self._rank.gpu(device), stack_here())

    def _connect(self, peer: int | None, call: Call, blocks_host: bool) -> None:
        """Make a communicator at its first use, which waits for its other ranks (A53). A collective's own order is checked instead."""
        if not self._is_nccl or self._bound_device is not None or peer in self._connected:
            return
        self._connected.add(peer)
        members = self.ranks if peer is None else [self.ranks[peer]]
        kind = "group" if peer is None else "pair"
        first = Call(self.own, "", f"{call.description}, the first call of its {kind}'s communicator", None, call.stack)
        channel, number = f"connect-{self.name}-{kind}", next(_numbers)
        if blocks_host:
            exchanges.start(number, Plan("", dict.fromkeys(members, ()), {}), first, self._rank.mailbox, channel, self._timeout)
            exchanges.finish(number)
        else:
            for member in set(members) - {self.own}:
                self._rank.mailbox.exchange(channel, member, first, [])

    def _queue(
        self, name: str, plan: Plan, call: Call, channel: str, reads: Sequence[Tensor], writes: Sequence[Tensor], after_earlier: bool
    ) -> int:
        number, is_alone = self._batch or next(_numbers), self._batch is None
        place = None if torch.cuda.is_current_stream_capturing() else number

        def start() -> None:
            if after_earlier and is_alone:  # It cannot begin before they end, which is how ranks come to wait in a ring.
                exchanges.finish_on_stream(_native.current_stream(-1))
            slots = exchanges.start(number, plan, call, self._rank.mailbox, channel, self._timeout)
            cycle = self._rank.order.add(place, call, [slot.meeting for slot in slots]) if self._is_nccl else []
            if cycle:  # The program may go on, since all its values have been sent.
                findings.report_cycle(cycle)
            self._rank.stream_waits(number)

        _native.launch(name, [tensor._cdata for tensor in reads], [tensor._cdata for tensor in writes], 0, start)
        return number
