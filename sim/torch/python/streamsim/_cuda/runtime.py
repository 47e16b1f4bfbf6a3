"""The few calls of CUDA's own libraries that PyTorch passes on: torch.cuda.cudart(), NCCL's version and NVTX."""

import ctypes
import enum
import functools
import itertools
import mmap
import sys
import threading
from types import ModuleType, SimpleNamespace

from streamsim import _native

_NCCL_VERSION = 2 << 32 | 27 << 16 | 5


class CudaError(enum.IntEnum):
    success = 0
    invalid_value = 1


class _Ranges(threading.local):
    """The ranges that a thread is in, which reports name."""

    names: tuple[str, ...] = ()

    def push(self, name: str) -> int:
        return self._change_to((*self.names, name)) - 1

    def pop(self) -> int:
        return self._change_to(self.names[:-1])

    def _change_to(self, names: tuple[str, ...]) -> int:
        self.names = names
        _native.set_ranges("/".join(names))
        return len(names)


def _status(succeeded: bool) -> CudaError:
    return CudaError.success if succeeded else CudaError.invalid_value


def _register(address: int, size: int, flags: int) -> CudaError:
    if address % mmap.PAGESIZE or size % mmap.PAGESIZE:
        _admit_unwatched_bytes()
    return _status(_native.register_host_memory(address, size))


@functools.cache
def _admit_unwatched_bytes() -> None:
    why = "cudaHostRegister pins part of a page, where the host's accesses are not seen"
    print(f"streamsim: warning: {why}; pin_memory() has no such gap", file=sys.stderr)
    if _native.is_scheduled():
        _native.doubt(why)


def _create_stream(address_of_handle: int) -> CudaError:
    ctypes.c_void_p.from_address(address_of_handle).value = _native.new_blocking_stream()
    return CudaError.success


def _destroy_stream(handle: int) -> CudaError:
    _native.destroy_stream(handle)
    return CudaError.success


def extend(c: ModuleType) -> None:
    ranges, started = _Ranges(), itertools.count(1)
    vars(c).update(
        _cudart=SimpleNamespace(
            cudaError=CudaError,
            cudaGetErrorString=lambda error: "invalid argument" if error else "no error",
            cudaMemGetInfo=c._accelerator_getMemoryInfo,
            cudaHostRegister=_register,
            cudaHostUnregister=lambda address: _status(_native.unregister_host_memory(address)),
            cudaStreamCreate=_create_stream,
            cudaStreamDestroy=_destroy_stream,
            cudaProfilerStart=lambda: CudaError.success,
            cudaProfilerStop=lambda: CudaError.success,
        ),
        _nccl_version=lambda: _NCCL_VERSION,
        _nccl_version_suffix=lambda: b"",
        _nvtx=SimpleNamespace(
            rangePushA=ranges.push,
            rangePop=ranges.pop,
            rangeStartA=lambda name: next(started),
            rangeEnd=lambda number: None,
            markA=lambda name: None,
        ),
    )
