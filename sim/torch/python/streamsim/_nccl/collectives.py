"""The CUDA kernels of the c10d operators. Each says what its rank sends to the others, and what it gets."""

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from streamsim._nccl.exchanges import Plan, Reduce, host_view
from streamsim._nccl.groups import Group

Tensors = list[Tensor]

# These are in the order of ReduceOp's values.
_REDUCTIONS: list[tuple[str, Callable[[Tensor, Tensor], Tensor]]] = [
    ("sum", torch.add),
    ("avg", torch.add),
    ("product", torch.mul),
    ("min", torch.minimum),
    ("max", torch.maximum),
    ("band", torch.bitwise_and),
    ("bor", torch.bitwise_or),
    ("bxor", torch.bitwise_xor),
    ("premul_sum", torch.add),
]


def _reduction(boxed: Any) -> tuple[str, Reduce]:
    name, combine = _REDUCTIONS[boxed.op()]
    tensor, number = torch.ops.streamsim.factor(boxed)
    scale = number if tensor is None else host_view(tensor).clone()

    def reduce(values: Tensors) -> Tensor:
        total = functools.reduce(combine, [value * scale for value in values] if name == "premul_sum" else values)
        return total / len(values) if name == "avg" else total

    return name, reduce


def _type(tensor: Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def _sizes(tensors: Sequence[Tensor]) -> str:
    return " and ".join(f"{tensor.numel()} {_type(tensor)}" for tensor in tensors)


def _views(tensors: Sequence[Tensor]) -> Tensors:
    return [host_view(tensor) for tensor in tensors]


def _is_contiguous(tensor: Tensor) -> bool:
    formats = (torch.contiguous_format, torch.channels_last, torch.channels_last_3d)
    return any(tensor.is_contiguous(memory_format=format) for format in formats)


def _flat_view(tensor: Tensor) -> Tensor:
    """NCCL takes a tensor as one run of bytes, whatever the order of its dimensions."""
    return host_view(tensor).as_strided([tensor.numel()], [1])


def _dense_views(tensors: Sequence[Tensor]) -> Tensors:
    if not all(map(_is_contiguous, tensors)):
        raise ValueError("Tensors must be contiguous")
    return [_flat_view(tensor) for tensor in tensors]


def _raw_view(tensor: Tensor) -> Tensor:
    """A send or a receive also takes a permuted tensor."""
    if not _is_contiguous(tensor):
        if not host_view(tensor).permute(sorted(range(tensor.dim()), key=tensor.stride, reverse=True)).is_contiguous():
            raise ValueError("a tensor that is sent or received must have no gaps and no overlaps")
        warnings.warn("a tensor that is not contiguous travels as raw bytes, so both ranks must lay it out alike", stacklevel=1)
    return _flat_view(tensor)


def _shares(group: Group, wholes: Sequence[Tensor], parts: Sequence[Tensor]) -> dict[int, Sequence[Tensor]]:
    """Return each rank's equal share of each whole."""
    count = len(group.ranks)
    for whole, part in zip(wholes, parts, strict=True):
        if whole.dtype != part.dtype:
            raise TypeError("output tensor must have the same type as input tensor")
        if whole.numel() != count * part.numel():
            raise ValueError("the size of the larger tensor must be world_size times that of the smaller")
    rows = [view.view(count, view.numel() // count) for view in _dense_views(wholes)]
    return {rank: [row[i] for row in rows] for i, rank in enumerate(group.ranks)}


def _to_all(group: Group, views: Tensors) -> dict[int, Sequence[Tensor]]:
    return dict.fromkeys(group.ranks, views)


def _one_each(group: Group, tensors: Sequence[Tensor]) -> dict[int, Sequence[Tensor]]:
    if len(tensors) != len(group.ranks):
        raise ValueError(f"the list must have one tensor for each of the {len(group.ranks)} ranks, but has {len(tensors)}")
    return {rank: [host_view(tensor)] for rank, tensor in zip(group.ranks, tensors, strict=True)}


def _nothing(group: Group) -> dict[int, Sequence[Tensor]]:
    return _to_all(group, [])


def allreduce_coalesced_(tensors: Tensors, group: Group, op: Any, async_op: bool = True, timeout: int = -1) -> Any:
    name, reduce = _reduction(op)
    everyone = _to_all(group, _dense_views(tensors))
    return group.collective(Plan(f"all_reduce ({name}) of {_sizes(tensors)}", everyone, everyone, reduce), tensors, tensors, async_op)


def allreduce_(tensors: Tensors, group: Group, op: Any, sparse_indices: None, async_op: bool = True, timeout: int = -1) -> Any:
    return tensors, allreduce_coalesced_(tensors, group, op, async_op)


def reduce_(tensors: Tensors, group: Group, op: Any, root: int, root_tensor: int, async_op: bool = True, timeout: int = -1) -> Any:
    name, reduce = _reduction(op)
    views, is_root = _dense_views(tensors), group.own == group.ranks[root]
    description = f"reduce ({name}) of {_sizes(tensors)} to rank {group.ranks[root]}"
    plan = Plan(description, {**_nothing(group), group.ranks[root]: views}, _to_all(group, views * is_root), reduce)
    return group.collective(plan, tensors, tensors * is_root, async_op)


def broadcast_(tensors: Tensors, group: Group, root: int, root_tensor: int, async_op: bool = True, timeout: int = -1) -> Any:
    views, is_root = _dense_views(tensors), group.own == group.ranks[root]
    description = f"broadcast of {_sizes(tensors)} from rank {group.ranks[root]}"
    plan = Plan(description, _to_all(group, views * is_root), {} if is_root else {group.ranks[root]: views})
    return tensors, group.collective(plan, tensors * is_root, tensors * (not is_root), async_op, results=tensors)


def allgather_(outputs: list[Tensors], inputs: Tensors, group: Group, async_op: bool = True, timeout: int = -1) -> Any:
    plan = Plan(f"all_gather into {_sizes(outputs[0])}", _to_all(group, _views(inputs)), _one_each(group, outputs[0]))
    return outputs, group.collective(plan, inputs, outputs[0], async_op)


def allgather_into_tensor_coalesced_(outputs: Tensors, inputs: Tensors, group: Group, async_op: bool = True) -> Any:
    plan = Plan(f"all_gather of {_sizes(inputs)}", _to_all(group, _dense_views(inputs)), _shares(group, outputs, inputs))
    return group.collective(plan, inputs, outputs, async_op)


def _allgather_base_(output: Tensor, tensor: Tensor, group: Group, async_op: bool = True, timeout: int = -1) -> Any:
    return output, allgather_into_tensor_coalesced_([output], [tensor], group, async_op)


def reduce_scatter_(outputs: Tensors, inputs: list[Tensors], group: Group, op: Any, async_op: bool = True, timeout: int = -1) -> Any:
    name, reduce = _reduction(op)
    plan = Plan(f"reduce_scatter ({name}) of {_sizes(inputs[0])}", _one_each(group, inputs[0]), _to_all(group, _views(outputs)), reduce)
    return outputs, group.collective(plan, inputs[0], outputs, async_op)


def reduce_scatter_tensor_coalesced_(
    outputs: Tensors, inputs: Tensors, group: Group, op: Any, async_op: bool = True, timeout: int = -1
) -> Any:
    name, reduce = _reduction(op)
    plan = Plan(
        f"reduce_scatter ({name}) of {_sizes(inputs)}", _shares(group, inputs, outputs), _to_all(group, _dense_views(outputs)), reduce
    )
    return group.collective(plan, inputs, outputs, async_op)


def _reduce_scatter_base_(output: Tensor, tensor: Tensor, group: Group, op: Any, async_op: bool = True, timeout: int = -1) -> Any:
    return output, reduce_scatter_tensor_coalesced_([output], [tensor], group, op, async_op)


def gather_(outputs: list[Tensors], inputs: Tensors, group: Group, root: int, async_op: bool = True, timeout: int = -1) -> Any:
    is_root = group.own == group.ranks[root]
    sends = {**_nothing(group), group.ranks[root]: _views(inputs)}
    plan = Plan(f"gather of {_sizes(inputs)} to rank {group.ranks[root]}", sends, _one_each(group, outputs[0]) if is_root else {})
    return group.collective(plan, inputs, outputs[0] if is_root else [], async_op)


def gather_into_tensor_(output: Tensor, tensor: Tensor, group: Group, root: int, async_op: bool = True, timeout: int = -1) -> Any:
    is_root = group.own == group.ranks[root]
    return output, gather_([list(output.view(len(group.ranks), -1))] if is_root else [], [tensor], group, root, async_op)


def scatter_(outputs: Tensors, inputs: list[Tensors], group: Group, root: int, async_op: bool = True, timeout: int = -1) -> Any:
    is_root = group.own == group.ranks[root]
    sends = _one_each(group, inputs[0]) if is_root else _nothing(group)
    plan = Plan(f"scatter of {_sizes(outputs)} from rank {group.ranks[root]}", sends, {group.ranks[root]: _views(outputs)})
    return outputs, group.collective(plan, inputs[0] if is_root else [], outputs, async_op)


def alltoall_(outputs: Tensors, inputs: Tensors, group: Group, async_op: bool = True, timeout: int = -1) -> Any:
    plan = Plan(f"all_to_all of {_type(inputs[0])}", _one_each(group, inputs), _one_each(group, outputs))
    return outputs, group.collective(plan, inputs, outputs, async_op)


def alltoall_base_(
    output: Tensor, tensor: Tensor, group: Group, output_rows: list[int], input_rows: list[int], async_op: bool = True, timeout: int = -1
) -> Any:
    def pieces(whole: Tensor, rows: list[int]) -> dict[int, Sequence[Tensor]]:
        _dense_views([whole])
        even = [whole.size(0) // len(group.ranks)] * len(group.ranks)
        return {rank: [piece] for rank, piece in zip(group.ranks, host_view(whole).split_with_sizes(rows or even), strict=True)}

    plan = Plan(f"all_to_all of {_type(tensor)}", pieces(tensor, input_rows), pieces(output, output_rows))
    return group.collective(plan, [tensor], [output], async_op)


def barrier(tensor: Tensor, group: Group, device_ids: list[int], async_op: bool = True, timeout: int = -1) -> Any:
    with torch.cuda.device(tensor.device):
        return group.collective(Plan("barrier", _nothing(group), {}), [], [], async_op, blocks_host=True)


def send(tensors: Tensors, group: Group, destination: int, tag: int) -> Any:
    return group.transfer(tensors[0], _raw_view(tensors[0]), _sizes(tensors), destination, sending=True, tag=tag)


def recv_(tensors: Tensors, group: Group, source: int, tag: int) -> Any:
    return group.transfer(tensors[0], _raw_view(tensors[0]), _sizes(tensors), source, sending=False, tag=tag)


def _unsupported(*_: object) -> Any:
    raise NotImplementedError("ProcessGroupNCCL does not support this operation")


KERNELS: dict[str, Callable[..., Any]] = {
    kernel.__name__: kernel
    for kernel in (
        allreduce_,
        allreduce_coalesced_,
        reduce_,
        broadcast_,
        allgather_,
        allgather_into_tensor_coalesced_,
        _allgather_base_,
        reduce_scatter_,
        reduce_scatter_tensor_coalesced_,
        _reduce_scatter_base_,
        gather_,
        gather_into_tensor_,
        scatter_,
        alltoall_,
        alltoall_base_,
        barrier,
        send,
        recv_,
    )
} | dict.fromkeys(["allgather_coalesced_", "recv_any_source_"], _unsupported)
