"""Has torch.compile run its graphs operator by operator, since Inductor's kernels need a GPU."""

import functools
import sys
from typing import Any

import torch


@functools.cache
def _say_once() -> None:
    print(
        "streamsim: torch.compile runs its graphs without Inductor, so the kernels and buffers that are checked are the unfused ones",
        file=sys.stderr,
    )


def _compile(graph: Any, inputs: Any, *_: object, **__: object) -> Any:
    _say_once()
    return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)


def patch(_: object) -> None:
    wrapper: Any = torch._TorchCompileInductorWrapper
    wrapper.__call__ = lambda self, graph, inputs, **options: _compile(graph, inputs)
    wrapper.reset = lambda self: None


def patch_registry(_: object) -> None:
    """Dynamo's own functions find the backend by its name."""
    sys.modules["torch._dynamo.backends.registry"]._COMPILER_FNS["inductor"] = _compile
