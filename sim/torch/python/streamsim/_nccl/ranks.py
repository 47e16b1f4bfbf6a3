"""This process as one of the ranks, with what all its groups share."""

import atexit
import contextlib
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch

from streamsim import _native
from streamsim._nccl import exchanges
from streamsim._nccl.mailbox import Mailbox
from streamsim._nccl.stream_order import StreamOrder


class Rank:
    def __init__(self, directory: Path, world: Any) -> None:
        self.mailbox, self.order = Mailbox(directory, world.rank()), StreamOrder(directory)
        # With fewer simulated devices than ranks, a right program has to share them.
        self._may_have_own_gpu = world.size() <= torch.cuda.device_count()
        self.order.follow_events(torch.cuda.Event)
        _native.set_collective_hooks(self.stream_waits, exchanges.has_arrived, exchanges.finish, self._host_waits)
        _native.join_ranks(str(directory), world.rank(), "TORCHELASTIC_RUN_ID" in os.environ)
        atexit.register(self._leave, os.getpid())

    def gpu(self, device: int) -> str | None:
        """Return a name for a device that is the same in every rank, if no two ranks need share one."""
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        name = visible.split(",")[device].strip() if visible else device
        return f"{name} of node {os.environ.get('GROUP_RANK')}" if self._may_have_own_gpu else None

    def stream_waits(self, number: int) -> None:
        exchanges.note_stream_waits(number)
        self.order.stream_waits_for_batch(number)

    def _host_waits(self, device: int, stream: int) -> None:
        exchanges.finish_on_stream(stream)
        self.order.host_waits_for_stream(device, stream)

    def _leave(self, process: int) -> None:
        if process != os.getpid():
            return
        self.mailbox.leave()
        if not hasattr(sys, "last_value"):  # After an exception, the other ranks' calls are bound to differ.
            with contextlib.suppress(torch.distributed.DistBackendError):  # It has been reported as a finding.
                exchanges.finish_on_stream()


_joined: dict[bytes, Rank] = {}  # by directory


def join(world: Any) -> Rank:
    """Return this rank. The first rank of the default group to ask chooses the directory."""
    if world.size() > 1 and _native.is_scheduled():
        _native.give_up_schedule("it has several ranks")
    proposal = tempfile.mkdtemp(prefix="ranks-", dir=os.environ["STREAMSIM_TORCH_SCRATCH"])
    directory: bytes = world.get_group_store().compare_set("streamsim", "", proposal)
    if not os.path.isdir(directory):
        raise RuntimeError('streamsim simulates "nccl" only among the ranks of one machine; start them all with one `streamsim python`')
    if directory not in _joined:
        _joined[directory] = Rank(Path(os.fsdecode(directory)), world)
    return _joined[directory]
