"""A process group's streams, and the order that its calls give. The rules are those of ProcessGroupNCCL.cpp."""

import atexit
import contextlib
import itertools
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from streamsim import _native
from streamsim._nccl import exchanges
from streamsim._nccl.exchanges import Plan
from streamsim._nccl.mailbox import Mailbox
from streamsim._nccl.stream_order import Step, StreamOrder

_numbers = itertools.count(1)
_joined: dict[bytes, tuple[Mailbox, StreamOrder]] = {}  # by directory


def join(world: Any) -> tuple[Mailbox, StreamOrder]:
    """Return what this rank's groups share. The first rank of the default group to ask chooses the directory."""
    if world.size() > 1 and _native.is_scheduled():
        _native.give_up_schedule("it has several ranks")
    proposal = tempfile.mkdtemp(prefix="ranks-", dir=os.environ["STREAMSIM_TORCH_SCRATCH"])
    directory: bytes = world.get_group_store().compare_set("streamsim", "", proposal)
    if not os.path.isdir(directory):
        raise RuntimeError('streamsim simulates "nccl" only among the ranks of one machine; start them all with one `streamsim python`')
    if directory not in _joined:
        path = Path(os.fsdecode(directory))
        mailbox, order = _joined[directory] = Mailbox(path, world.rank()), StreamOrder(path)
        order.follow_events(torch.cuda.Event)
        _native.join_ranks(str(path), world.rank(), "TORCHELASTIC_RUN_ID" in os.environ)
        atexit.register(_leave, mailbox, os.getpid())
    return _joined[directory]


def _leave(mailbox: Mailbox, process: int) -> None:
    if process != os.getpid():
        return
    mailbox.leave()
    if not hasattr(sys, "last_value"):  # After an exception, the other ranks' calls are bound to differ.
        with contextlib.suppress(torch.distributed.DistBackendError):  # It has been reported as a finding.
            exchanges.finish_on_stream()


class Group:
    """The CUDA side of a process group, whose backend is "nccl" or "gloo"."""

    def __init__(self, group: Any, is_nccl: bool, timeout: float) -> None:
        self.name: str = group.group_name
        self.ranks: list[int] = torch.distributed.get_process_group_ranks(group)  # by their ranks in the group
        self.own: int = self.ranks[group.rank()]
        self._is_nccl, self._timeout = is_nccl, timeout
        self._is_eager = group.bound_device_id is not None
        self._mailbox, self._order = join(torch.distributed.group.WORLD)
        self._streams: dict[tuple[int, int | None], torch.cuda.Stream] = {}
        self._batch: int | None = None  # while calls are coalesced
        self._batch_is_async = False
        self._step: Step | None = None  # of the latest call, which the rest of a batch shares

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
        own_stream = async_op or not self._is_nccl
        stream = self._stream_after_current(device) if own_stream else torch.cuda.current_stream(device)
        with torch.cuda.stream(stream):
            number = self._queue(name, plan, channel, inputs, outputs, after_earlier=not own_stream)
            held = [*inputs, *outputs] if own_stream else []
            return torch.ops.streamsim.work(list(results or outputs), held, number, blocks_host or not self._is_nccl)

    def transfer(self, tensor: Tensor, peer: int, sending: bool, tag: int) -> Any:
        """Queue a send or a receive. Outside a batch, each pair of ranks has a stream, unless the group was given a device."""
        source, destination = (self.own, self.ranks[peer]) if sending else (self.ranks[peer], self.own)
        view = {self.ranks[peer]: [exchanges.host_view(tensor)]}
        description = f"a transfer of {tensor.nbytes} bytes from rank {source} to rank {destination}"
        plan = Plan(description, {**view}, {}) if sending else Plan(description, {}, {**view})
        if source == destination:
            raise NotImplementedError("streamsim does not simulate a rank that sends to itself; use copy_")
        channel = f"transfer-{self.name}-{source}-{destination}-{0 if self._is_nccl else tag}"
        shared = self._is_eager or self._batch is not None
        stream = self._stream_after_current(tensor.device.index, None if shared else peer)
        tensor.record_stream(stream)
        with torch.cuda.stream(stream):
            number = self._queue("send" if sending else "recv", plan, channel, [tensor] * sending, [tensor] * (not sending), False)
            return torch.ops.streamsim.work([tensor], [], number, not self._is_nccl)

    def start_batch(self) -> None:
        self._batch, self._batch_is_async, self._step = next(_numbers), False, None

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

    def _queue(self, name: str, plan: Plan, channel: str, reads: Sequence[Tensor], writes: Sequence[Tensor], after_earlier: bool) -> int:
        number, is_alone = self._batch or next(_numbers), self._batch is None
        if self._is_nccl and (is_alone or self._step is None):
            self._step = Step(self._order)
        step = self._step

        def start() -> None:
            if after_earlier and is_alone:  # It cannot begin before they end, which is how ranks come to wait in a ring.
                exchanges.finish_on_stream(_native.current_stream(-1))
            exchanges.start(number, plan, self._mailbox, channel, self._timeout, step)

        _native.launch(name, [tensor._cdata for tensor in reads], [tensor._cdata for tensor in writes], 0, start)
        return number
