"""Runs each backward pass on the thread that asks for it.

PyTorch would hand it to a thread for each device, which nothing could schedule and which has no Python stack.
The caller waits meanwhile, so on one device the calls and their order are the same.
"""

import threading
from typing import Any

import torch

from streamsim import _native

_SEVERAL_THREADS = "a backward pass uses several devices, or copies to or from the CPU, and autograd's threads could order that otherwise"


class _Passes(threading.local):
    depth = 0  # Checkpointing runs one pass inside another.


_passes = _Passes()


class _Engine:
    def __init__(self, engine: Any) -> None:
        self._engine = engine

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    def run_backward(self, *args: object, **kwargs: object) -> object:
        if _passes.depth == 0:
            _native.take_places()
        _passes.depth += 1
        try:
            with torch.autograd.set_multithreading_enabled(False):
                return self._engine.run_backward(*args, **kwargs)
        finally:
            _passes.depth -= 1
            if _passes.depth == 0 and _native.take_places() > 1 and _native.is_scheduled():
                _native.doubt(_SEVERAL_THREADS)


def patch(_: object) -> None:
    variable: Any = torch.autograd.Variable
    variable._execution_engine = _Engine(variable._execution_engine)
