"""Runs each backward pass on the thread that asks for it.

PyTorch would hand it to a thread for each device, which nothing could schedule and which has no Python stack.
The caller waits meanwhile either way, and the streams and their waits are the same.
"""

from typing import Any

import torch


class _Engine:
    def __init__(self, engine: Any) -> None:
        self._engine = engine

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    def run_backward(self, *args: object, **kwargs: object) -> object:
        with torch.autograd.set_multithreading_enabled(False):
            return self._engine.run_backward(*args, **kwargs)


def patch(_: object) -> None:
    variable: Any = torch.autograd.Variable
    variable._execution_engine = _Engine(variable._execution_engine)
