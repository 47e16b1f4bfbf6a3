"""torch.cuda.CUDAGraph, over cpp/operators/graphs.h."""

import itertools
import warnings
from types import ModuleType
from typing import NoReturn

from streamsim import _native

Pool = tuple[int, int]

_MODES = ("global", "thread_local", "relaxed")  # in the order of CUDA's values
_pools = itertools.count(1)


def _new_pool() -> Pool:
    return (0, next(_pools))


class GraphBase:
    _graph: int
    _pool: Pool | None
    _has_graph_exec: bool

    def __new__(cls, keep_graph: bool = False) -> "GraphBase":
        graph = super().__new__(cls)
        graph._owner = _Owner()
        graph._graph, graph._pool, graph._has_graph_exec = graph._owner.graph, None, False
        return graph

    _owner: "_Owner"

    def __init__(self, keep_graph: bool = False) -> None:
        pass

    def capture_begin(self, pool: Pool | None = None, capture_error_mode: str = "global") -> None:
        if capture_error_mode not in _MODES:
            raise RuntimeError(f"Unknown capture error mode. Expected `global`, `thread_local`, or `relaxed`, got {capture_error_mode}")
        pool = pool or _new_pool()
        _native.begin_capture(self._graph, _MODES.index(capture_error_mode), pool[1])
        self._pool = pool

    def capture_end(self) -> None:
        if not _native.end_capture(self._graph):
            warnings.warn("The CUDA Graph is empty. Its work may have gone to another stream than the capturing one.", stacklevel=2)

    # Later versions end a capture in two steps.
    capture_end_pre = capture_end

    def capture_end_post(self) -> None:
        pass

    def instantiate(self) -> None:
        self._has_graph_exec = True

    def replay(self) -> None:
        _native.replay_graph(self._graph)

    def reset(self) -> None:
        _native.reset_graph(self._graph)
        self._pool, self._has_graph_exec = None, False

    def pool(self) -> Pool:
        if self._pool is None:
            raise RuntimeError("Called CUDAGraph::pool() without a preceding successful capture.")
        return self._pool

    def pools(self) -> list[Pool]:
        return [GraphBase.pool(self)]

    def register_generator_state(self, generator: object) -> None:
        """Any generator may be used in a capture here."""

    def enable_debug_mode(self) -> None:
        pass

    def raw_cuda_graph(self, *_: object) -> NoReturn:
        raise NotImplementedError("streamsim's graphs are not CUDA's, so they have no raw handle and cannot be dumped")

    raw_cuda_graph_exec = debug_dump = raw_cuda_graph


class _Owner:
    """Ends the C++ graph. PyTorch's subclass has a __del__ of its own, which would hide one of GraphBase's."""

    def __init__(self) -> None:
        self.graph = _native.new_graph()
        self._delete = _native.delete_graph  # The module may be gone by the end.

    def __del__(self) -> None:
        self._delete(self.graph)


def extend(c: ModuleType) -> None:
    vars(c).update(_CUDAGraph=GraphBase, _graph_pool_handle=_new_pool, _cuda_isCurrentStreamCapturing=_native.is_capturing)
