"""Answers the launcher's questions about this Python and its PyTorch, in JSON."""

import importlib.util
import json
import os
import runpy
import sys
import sysconfig


def identity() -> dict[str, object]:
    """Say which PyTorch this is without importing it, which would take seconds."""
    answer: dict[str, object] = {
        "Version": f"{sys.version} {sysconfig.get_config_var('SOABI')}",
        "FreeThreaded": bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
    }
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        return answer
    directory = os.path.dirname(os.path.realpath(spec.origin))
    path = os.path.join(directory, "version.py")
    version = runpy.run_path(path)
    accelerators = {"cuda": "CUDA", "hip": "ROCm", "xpu": "XPU"}
    return answer | {
        "TorchDir": directory,
        "TorchVersion": version["__version__"],
        "Accelerator": "".join(f"{name} {version[key]}" for key, name in accelerators.items() if version.get(key)),
        "Installed": os.stat(path).st_mtime_ns,
    }


def build_settings() -> dict[str, object]:
    import torch
    from torch.utils import cpp_extension

    return {
        "Includes": [*cpp_extension.include_paths(), sysconfig.get_path("include"), sysconfig.get_path("platinclude")],
        "Libraries": cpp_extension.library_paths(),
        "NewABI": torch.compiled_with_cxx11_abi(),
        "Distributed": torch.distributed.is_available(),
    }


print(json.dumps({"identity": identity, "settings": build_settings}[sys.argv[1]]()))
