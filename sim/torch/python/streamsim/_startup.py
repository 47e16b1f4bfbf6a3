"""Puts each part in place as PyTorch is imported. A process that never imports it pays next to nothing."""

import atexit
import importlib
import os
import sys
from types import ModuleType

from streamsim import _findings, _threads
from streamsim._imports import Hook, after_import, before_import

_DEFAULT_DEVICES = 2


def install() -> None:
    if not os.environ.get("STREAMSIM_TORCH_LIBRARIES"):
        return
    atexit.register(_end)
    _threads.install()
    before_import("torch", _load_libraries)
    for part in ("devices", "streams", "memory", "graphs", "runtime", "extensions"):
        after_import("torch._C", _call(f"_cuda.{part}", "extend"))
    for part in ("devices", "storage", "autograd", "operators", "data_parallel", "compiler"):
        after_import("torch", _call(f"_cuda.{part}", "patch"))
    after_import("torch.futures", _call("_threads.futures", "patch"))
    after_import("torch.utils.cpp_extension", _call("_cuda.extensions", "patch"))
    after_import("torch._dynamo.backends.inductor", _call("_cuda.compiler", "patch_registry"))
    before_import("torch.distributed.constants", _call("_nccl.process_group", "extend"))
    before_import("torch.distributed.distributed_c10d", _call("_nccl.process_group", "extend"))
    after_import("torch.distributed.distributed_c10d", lambda _: after_import("torch", _call("_nccl.backend", "patch")))


def _call(module: str, function: str) -> Hook:
    """Return a hook that calls a function of ours, whose module may need PyTorch."""

    def hook(imported: ModuleType) -> None:
        getattr(importlib.import_module(f"streamsim.{module}"), function)(imported)

    return hook


def _load_libraries(torch: ModuleType) -> None:
    import ctypes

    directory = os.path.dirname(os.path.realpath(torch.__file__ or ""))
    if directory != os.environ["STREAMSIM_TORCH_DIR"]:
        raise ImportError(
            f"streamsim was started for the PyTorch in {os.environ['STREAMSIM_TORCH_DIR']}, "
            f"but this process imports the one in {directory}; name its python in STREAMSIM_PYTHON"
        )
    devices = _choose_devices()
    if "RANK" in os.environ and os.environ.get("STREAMSIM_TRACE"):
        os.environ["STREAMSIM_TRACE"] += ".rank" + os.environ["RANK"]
    # PyTorch's libraries go first, since they may bring a newer C++ library than the system's.
    ctypes.CDLL(os.path.join(directory, "lib", "libtorch_global_deps.so"), mode=ctypes.RTLD_GLOBAL)
    ctypes.CDLL(os.path.join(directory, "lib", "libtorch_cpu.so"))
    kit = ctypes.CDLL(os.path.join(os.environ["STREAMSIM_KIT"], "lib", "libstreamsim.so"))
    _findings.kit = kit
    os._exit = kit._exit  # It checks the work that is left.

    import streamsim

    streamsim.__path__.append(os.environ["STREAMSIM_TORCH_LIBRARIES"])
    from streamsim import _native

    _native.configure(devices, _library_directories(directory), os.path.dirname(__file__) + os.sep)
    _threads.connect(_native)


def _end() -> None:
    """It is the first function that is registered, and so the last to run before Python shuts down."""
    _threads.disconnect()
    if "streamsim._native" in sys.modules:
        sys.modules["streamsim._native"].note_end()


def _choose_devices() -> int:
    """Return how many devices the program sees. Unless the options say otherwise, each local rank has one."""
    options = os.environ.get("STREAMSIM_OPTIONS", "")
    given = [item.strip().removeprefix("devices=") for item in options.split(",") if item.strip().startswith("devices=")]
    count = int(given[-1]) if given else max(_DEFAULT_DEVICES, int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
    if not given and count != _DEFAULT_DEVICES:
        os.environ["STREAMSIM_OPTIONS"] = f"devices={count},{options}"
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return count
    return min(count, sum(1 for device in visible.split(",") if device.strip() not in ("", "-1")))


def _library_directories(torch_directory: str) -> list[str]:
    import site
    import sysconfig

    directories = [torch_directory, sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    scripts = os.path.join(sys.prefix, "bin")
    return ["<frozen ", *(directory + os.sep for directory in [*directories, scripts])]
