"""Sends the collectives of CUDA tensors to collectives.py."""

import warnings
from collections.abc import Callable
from typing import Any

import torch

from streamsim._nccl import collectives, exchanges, groups, ranks
from streamsim._nccl.process_group import ProcessGroupNCCL

_c10d: Any = torch._C._distributed_c10d

_CUDA = torch.device("cuda")

_libraries: list[Any] = []  # A kernel lasts as long as its library.
_groups: dict[str, tuple[Any, groups.Group]] = {}  # by name, each with its backend


def _simulated(group: Any) -> groups.Group | None:
    """Return the CUDA side of a process group, unless its backend is one that takes CUDA tensors by itself."""
    backend = group._get_backend(_CUDA)
    backend = getattr(backend, "wrapped_pg", backend)
    if not isinstance(backend, _c10d.ProcessGroupGloo):
        return None
    if _groups.get(group.group_name, [None])[0] is not backend:
        made = groups.Group(group, isinstance(backend, ProcessGroupNCCL), backend.options._timeout.total_seconds())
        _groups[group.group_name] = backend, made
    return _groups[group.group_name][1]


def _override(library: Any, name: str, kernel: Callable[..., Any]) -> None:
    operator = getattr(torch.ops.c10d, name).default
    original = torch.library.get_kernel(operator, "CUDA")
    place = [argument.name for argument in operator._schema.arguments].index("process_group")

    def dispatch(keys: Any, *args: Any) -> Any:
        group = _simulated(_c10d.ProcessGroup.unbox(args[place]))
        if group is None:
            return original.call_boxed(keys, *args)
        return kernel(*args[:place], group, *args[place + 1 :])

    library.impl(name, dispatch, "CUDA", with_keyset=True, allow_override=True)


def _patch_process_group(group_class: Any) -> None:
    start, end, shutdown = group_class._start_coalescing, group_class._end_coalescing, group_class.shutdown

    def start_coalescing(group: Any, device: torch.device) -> None:
        simulated = _simulated(group) if device.type == "cuda" else None
        if simulated:
            simulated.start_batch()
        else:
            start(group, device)

    def end_coalescing(group: Any, device: torch.device) -> Any:
        simulated = _simulated(group) if device.type == "cuda" else None
        return simulated.end_batch(device) if simulated else end(group, device)

    def finish_and_shut_down(group: Any) -> None:
        if group.group_name in _groups:
            exchanges.finish_on_stream()
        shutdown(group)

    group_class._start_coalescing, group_class._end_coalescing = start_coalescing, end_coalescing
    group_class.shutdown = finish_and_shut_down


def patch(_: object) -> None:
    _patch_process_group(_c10d.ProcessGroup)
    _join_with_the_default_group(torch.distributed.distributed_c10d)
    _libraries.append(torch.library.Library("c10d", "IMPL"))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyTorch warns of each kernel that is replaced.
        for name, kernel in collectives.KERNELS.items():
            if hasattr(torch.ops.c10d, name):
                _override(_libraries[0], name, kernel)


def _join_with_the_default_group(distributed_c10d: Any) -> None:
    update = distributed_c10d._update_default_pg

    def update_and_join(world: Any) -> None:
        """A rank joins at once, so that the others can tell if it ends without calling a collective."""
        update(world)
        if world is not None and _CUDA in world._device_types and isinstance(world._get_backend(_CUDA), ProcessGroupNCCL):
            ranks.join(world)

    distributed_c10d._update_default_pg = update_and_join
