"""The copies between devices that torch.cuda.comm and DataParallel make."""

import importlib
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def _broadcast(tensor: Tensor, devices: Sequence[int]) -> list[Tensor]:
    return [tensor.to(torch.device("cuda", device), non_blocking=True) for device in devices]


def _broadcast_coalesced(tensors: Sequence[Tensor], devices: Sequence[int], buffer_size: int) -> list[list[Tensor]]:
    return [[tensor.to(torch.device("cuda", device), non_blocking=True) for tensor in tensors] for device in devices]


def _scatter(
    tensor: Tensor, devices: Sequence[int], sizes: Sequence[int] | None, dim: int, streams: Sequence[torch.cuda.Stream | None] | None
) -> list[Tensor]:
    chunks = tensor.chunk(len(devices), dim) if sizes is None else tensor.split_with_sizes(list(sizes), dim)
    scattered = []
    for chunk, device, stream in zip(chunks, devices, streams or [None] * len(devices), strict=False):
        with torch.cuda.stream(stream):
            scattered.append(chunk.to(torch.device("cuda", device), non_blocking=True))
    return scattered


def _gather(tensors: Sequence[Tensor], dim: int, destination: int | None) -> Tensor:
    index = torch.cuda.current_device() if destination is None else destination
    device = torch.device("cpu") if index == -1 else torch.device("cuda", index)
    return torch.cat([tensor.to(device, non_blocking=device.type == "cuda") for tensor in tensors], dim)


def patch(_: object) -> None:
    nccl: Any = importlib.import_module("torch.cuda.nccl")
    nccl.is_available = lambda tensors: False  # It would say the same, with a warning.
    c: Any = torch._C
    c._broadcast, c._broadcast_coalesced, c._scatter, c._gather = _broadcast, _broadcast_coalesced, _scatter, _gather
