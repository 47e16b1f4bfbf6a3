"""The class ProcessGroupNCCL. torch.distributed looks for it while it is imported, before the rest of PyTorch is there."""

import datetime
import itertools
import types
from typing import Any, NoReturn

import torch

_c10d: Any = torch._C._distributed_c10d

_DEFAULT_TIMEOUT = datetime.timedelta(minutes=10)

# C++ keeps only its own part of a backend alive.
_backends: list["ProcessGroupNCCL"] = []


class ProcessGroupNCCL(_c10d.ProcessGroupGloo):  # type: ignore[misc]
    """It only marks its group as NCCL's. Gloo is its base because C++ needs some backend, and is never connected."""

    class Options:
        def __init__(self, is_high_priority_stream: bool = False) -> None:
            self.is_high_priority_stream = is_high_priority_stream
            self.config = types.SimpleNamespace()
            self._timeout = _DEFAULT_TIMEOUT

    supports_coalescing = True
    _uids = itertools.count()

    def __init__(self, store: Any, rank: int, size: int, options: Options | None = None) -> None:
        self._options, self.uid = options or self.Options(), next(self._uids)
        unconnected = _c10d.ProcessGroupGloo._Options()
        unconnected._devices = [self.create_device(hostname="127.0.0.1", lazy_init=True)]
        unconnected._threads = 1
        super().__init__(store, rank, size, unconnected)
        _backends.append(self)

    @property
    def options(self) -> Options:
        return self._options

    def name(self) -> str:
        return "nccl"

    def _set_sequence_number_for_group(self) -> None:
        pass

    def _refuse_direct_call(self, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError("streamsim simulates the collectives of a process group, not those of its backend; call the group's")

    allreduce = broadcast = reduce = allgather = _allgather_base = gather = scatter = _refuse_direct_call
    reduce_scatter = _reduce_scatter_base = alltoall = alltoall_base = send = recv = barrier = _refuse_direct_call


def extend(_: object) -> None:
    _c10d.ProcessGroupNCCL, _c10d._DEFAULT_PG_NCCL_TIMEOUT = ProcessGroupNCCL, _DEFAULT_TIMEOUT
