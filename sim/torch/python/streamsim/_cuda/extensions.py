"""Refuses code that is written for a GPU, by name."""

from typing import Any, NoReturn


def _refuse(*_: object, **__: object) -> NoReturn:
    raise NotImplementedError(
        "streamsim cannot build or run CUDA code for PyTorch; "
        "give the operator a CPU kernel with torch.library, which it then runs and checks"
    )


def extend(c: Any) -> None:
    c._cuda_jiterator_compile_and_launch_kernel = _refuse


def patch(cpp_extension: Any) -> None:
    """Every build of a CUDA extension asks where the toolkit is."""
    cpp_extension.CUDAExtension = cpp_extension._join_cuda_home = _refuse
