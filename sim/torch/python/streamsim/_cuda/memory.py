"""The caching allocator's own calls."""

from types import ModuleType
from typing import Any, NoReturn

from streamsim import _native

_PINNED_STATS = ("allocations", "allocated_bytes", "active_requests", "active_bytes")
_FIGURES = ("current", "peak", "allocated", "freed")

_raw_blocks: dict[int, object] = {}  # by address


def _pinned_stats() -> dict[str, object]:
    numbers = iter(_native.pinned_stats(False, False))
    stats = {name: {figure: next(numbers) for figure in _FIGURES} for name in _PINNED_STATS}
    return {**stats, "num_host_alloc": stats["allocations"]["allocated"], "num_host_free": stats["allocations"]["freed"]}


def _empty_cache(pinned: bool) -> None:
    if _native.has_started():
        _native.empty_cache(pinned)


def _allocate_raw(size: int, stream: int) -> int:
    import torch

    with torch.cuda.stream(torch.cuda.ExternalStream(stream)):
        block = torch.UntypedStorage(size, device="cuda")
    _raw_blocks[block.data_ptr()] = block
    return block.data_ptr()


def _delete_raw(address: int) -> None:
    if _raw_blocks.pop(address, None) is None and address != 0:
        raise RuntimeError(f"invalid device pointer: {address:#x}")


def _refusal(what: str) -> Any:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"streamsim does not simulate {what}; leave that out when torch.cuda is simulated")

    return refuse


def extend(c: ModuleType) -> None:
    pools = _refusal("torch.cuda.MemPool")
    history = _refusal("the allocator's snapshots and history")
    vars(c).update(
        _cuda_emptyCache=lambda: _empty_cache(False),
        _host_emptyCache=lambda: _empty_cache(True),
        _cuda_memoryStats=c._accelerator_getDeviceStats,
        _cuda_resetPeakMemoryStats=c._accelerator_resetPeakStats,
        _cuda_resetAccumulatedMemoryStats=c._accelerator_resetAccumulatedStats,
        _cuda_hostMemoryStats=_pinned_stats,
        _cuda_resetPeakHostMemoryStats=lambda: _native.pinned_stats(True, False),
        _cuda_resetAccumulatedHostMemoryStats=lambda: _native.pinned_stats(False, True),
        _cuda_getAllocatorBackend=lambda: "native",
        _cuda_cudaCachingAllocator_is_enabled=lambda: True,
        _cuda_cudaCachingAllocator_raw_alloc=_allocate_raw,
        _cuda_cudaCachingAllocator_raw_delete=_delete_raw,
        _cuda_isHistoryEnabled=lambda: False,
        _cuda_getMemoryFraction=lambda device: 1.0,
        _cuda_setMemoryFraction=_refusal("a limit on a process's share of memory"),
        _cuda_memorySnapshot=history,
        _cuda_record_memory_history=history,
        _cuda_record_memory_history_legacy=history,
        _cuda_customAllocator=_refusal("pluggable allocators"),
        # torch.compiler.reset imports Inductor's module of graphs, which imports these. It has no tensors to cache here.
        _cuda_CUDAAllocator_AllocatorState=type("AllocatorState", (), {}),
        _set_cached_tensors_enabled=lambda enabled: None,
        _MemPool=type("_MemPool", (), {"__init__": pools}),
        _cuda_beginAllocateToPool=pools,
        _cuda_beginAllocateCurrentThreadToPool=pools,
        _cuda_beginAllocateCurrentStreamToPool=pools,
        _cuda_endAllocateToPool=pools,
        _cuda_releasePool=pools,
    )
