"""The devices themselves."""

import dataclasses
import faulthandler
import functools
import uuid
from collections.abc import Callable
from types import ModuleType
from typing import Any, NoReturn

from streamsim import _native

CUDA_VERSION = (12, 8)


@dataclasses.dataclass(frozen=True)
class DeviceProperties:
    """The figures are those of an A100, so that programs take their usual paths."""

    uuid: uuid.UUID
    pci_bus_id: int
    name: str = "streamsim device"
    major: int = 8
    minor: int = 0
    total_memory: int = 80 << 30
    multi_processor_count: int = 108
    max_threads_per_multi_processor: int = 2048
    max_threads_per_block: int = 1024
    regs_per_multiprocessor: int = 65536
    shared_memory_per_block: int = 48 << 10
    shared_memory_per_block_optin: int = 163 << 10
    shared_memory_per_multiprocessor: int = 164 << 10
    L2_cache_size: int = 40 << 20
    warp_size: int = 32
    clock_rate: int = 1_410_000
    memory_clock_rate: int = 1_593_000
    memory_bus_width: int = 5120
    is_integrated: int = 0
    is_multi_gpu_board: int = 0
    pci_device_id: int = 0
    pci_domain_id: int = 0
    gcnArchName: str = "streamsim device"


def _exchange_device(device: int) -> int:
    if device < 0:
        return -1
    before = _native.current_device()
    _native.set_device(device)
    return before


def _initialize() -> None:
    import torch

    generators = tuple(_native.default_generator(device) for device in range(_native.device_count()))
    if not generators:
        raise RuntimeError("No CUDA GPUs are available")
    vars(torch.cuda).update(default_generators=generators)


def _set_device(device: int) -> None:
    import torch

    torch.cuda.init()
    _native.set_device(device)


def _sleep(cycles: int) -> None:
    _native.launch("torch.cuda._sleep", [], [], max(int(cycles), 1), lambda: None)


def _explain_absence(name: str) -> NoReturn:
    if name.startswith("_cuda_"):
        raise AttributeError(f"streamsim does not simulate torch._C.{name}; leave that out when torch.cuda is simulated")
    raise AttributeError(f"module 'torch._C' has no attribute {name!r}")


def extend(c: ModuleType) -> None:
    major, minor = CUDA_VERSION
    vars(c).update(
        _has_cuda=True,
        _CudaDeviceProperties=DeviceProperties,
        _cuda_init=_initialize,
        _cuda_isInBadFork=_native.in_bad_fork,
        _cuda_getDeviceCount=_native.device_count,
        _cuda_getDevice=_native.current_device,
        _cuda_setDevice=_set_device,
        _cuda_exchangeDevice=_exchange_device,
        _cuda_maybeExchangeDevice=_exchange_device,
        _cuda_hasPrimaryContext=_native.device_is_in_use,
        _cuda_canDeviceAccessPeer=lambda device, peer: device != peer,
        _cuda_synchronize=_native.synchronize,
        _cuda_sleep=_sleep,
        _cuda_get_sync_debug_mode=_native.sync_debug_mode,
        _cuda_set_sync_debug_mode=_native.set_sync_debug_mode,
        _cuda_getArchFlags=lambda: None,
        _cuda_getCompiledVersion=lambda: 1000 * major + 10 * minor,
        _cuda_clearCublasWorkspaces=lambda: None,
        _cuda_resetCublasWorkspaceSize=lambda: None,
        _cuda_resetCublasLtWorkspaceSize=lambda: None,
        _cuda_ipc_collect=lambda: None,
        __getattr__=_explain_absence,
    )


def _then_catch_faults(function: Callable[..., object]) -> Callable[..., object]:
    """faulthandler replaces the handler through which the host's accesses to pinned memory are seen."""

    @functools.wraps(function)
    def wrapper(*args: object, **kwargs: object) -> object:
        result = function(*args, **kwargs)
        if _native.has_started():
            _native.catch_faults()
        return result

    return wrapper


def patch(torch: Any) -> None:
    torch.version.cuda = "{}.{}".format(*CUDA_VERSION)
    torch.cuda._get_device_properties = lambda device: DeviceProperties(uuid.UUID(int=device), device)
    torch.backends.cudnn.enabled = False  # Otherwise PyTorch warns that it has none.
    torch.cuda._device_count_nvml = _native.device_count
    vars(faulthandler).update(enable=_then_catch_faults(faulthandler.enable), disable=_then_catch_faults(faulthandler.disable))
