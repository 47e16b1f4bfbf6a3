"""Audits what operators are said to touch, by comparing bytes.

A byte that an operator changes must race with a read of it. An element that its results depend on must race with a write.
"""

import collections
import ctypes
import dataclasses
import struct
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

import streamsim

CALLS_OF_EACH = 3  # operator
PLACES_IN_EACH = 4  # argument

_FLOAT = struct.Struct("f")


def _on_device(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor) and leaf.is_cuda and not leaf._is_zerotensor()]


def _bytes_of(tensor: torch.Tensor) -> Any:
    """Return all the bytes of a tensor's storage, behind the simulator's back."""
    storage = tensor.untyped_storage()
    return (ctypes.c_char * storage.nbytes()).from_address(storage.data_ptr())


def _spread(offsets: list[int] | range) -> set[int]:
    last = len(offsets) - 1
    return {offsets[i * last // (PLACES_IN_EACH - 1)] for i in range(PLACES_IN_EACH)} if offsets else set()


@dataclasses.dataclass
class Call:
    """A call of an operator, which can be made again on the same bytes."""

    operator: Any
    arguments: tuple[Any, Any]
    tensors: list[torch.Tensor]
    before: list[bytes]

    def restore(self) -> None:
        torch.cuda.synchronize()
        for tensor, saved in zip(self.tensors, self.before, strict=True):
            _bytes_of(tensor)[: len(saved)] = saved

    def run(self) -> Any:
        torch.cuda.manual_seed(0)
        return self.operator(*self.arguments[0], **self.arguments[1])

    def changed_bytes(self, argument: int) -> list[int]:
        self.restore()
        self.run()
        now = _bytes_of(self.tensors[argument]).raw
        return [] if now == self.before[argument] else [i for i, old in enumerate(self.before[argument]) if old != now[i]]

    def effects(self, argument: int, offset: int, disturbed: bool) -> object:
        """Return the results, and what is left in the arguments but for one element, which may be disturbed first."""
        self.restore()
        memory = _bytes_of(self.tensors[argument])
        if disturbed:
            _FLOAT.pack_into(memory, offset, 0.5 if _FLOAT.unpack_from(memory, offset)[0] != 0.5 else 0.25)
        results = tree_leaves(self.run())
        _FLOAT.pack_into(memory, offset, 0)
        values = [result.cpu().tolist() if isinstance(result, torch.Tensor) else result for result in results]
        return repr(values), [_bytes_of(tensor).raw for tensor in self.tensors]

    def depends_on(self, argument: int, offset: int) -> bool:
        usual = self.effects(argument, offset, disturbed=False)
        try:
            # A result may hold bytes that nothing has set, and so differ by itself.
            return self.effects(argument, offset, disturbed=True) != usual and self.effects(argument, offset, disturbed=False) == usual
        except RuntimeError:
            return True

    def races(self, argument: int, offset: int, other: torch.cuda.Stream, with_write: bool) -> bool:
        byte = torch.empty(0, dtype=torch.uint8, device="cuda").set_(self.tensors[argument].untyped_storage(), offset, (1,))
        self.restore()
        with streamsim.expect("race") as races:
            with torch.cuda.stream(other):
                _ = byte.add_(0) if with_write else byte.clone()
            self.run()
        return races.count > 0


class Audit(TorchDispatchMode):
    """Notes the first calls of each operator while it is entered."""

    def __init__(self) -> None:
        super().__init__()
        self.calls = collections.Counter[Any]()
        self.writes = self.reads = 0
        self.undeclared: set[str] = set()
        self._unchecked: list[Call] = []
        self._other = torch.cuda.Stream()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        only_reshapes = func.is_view or torch.Tag.inplace_view in func.tags or func is torch.ops.aten._unsafe_view.default
        if self.calls[func] < CALLS_OF_EACH and not only_reshapes and any(tensor.numel() > 1 for tensor in _on_device((args, kwargs))):
            self.calls[func] += 1
            arguments = tree_map(lambda value: value.detach() if isinstance(value, torch.Tensor) else value, (args, kwargs or {}))
            tensors = _on_device(arguments)
            self._unchecked.append(Call(func, arguments, tensors, [_bytes_of(tensor).raw for tensor in tensors]))
        return func(*args, **(kwargs or {}))

    def check(self) -> None:
        """Audit the calls that have been noted. That spoils their arguments."""
        calls, self._unchecked = self._unchecked, []
        for call in calls:
            for argument in range(len(call.tensors)):
                self._check_argument(call, argument)
        torch.cuda.synchronize()

    def _check_argument(self, call: Call, argument: int) -> None:
        for offset in _spread(call.changed_bytes(argument)):
            self.writes += 1
            if not call.races(argument, offset, self._other, with_write=False):
                self.undeclared.add(f"a write of {call.operator}")
        if call.tensors[argument].dtype != torch.float32:  # A disturbed index could crash the kernel.
            return
        for offset in _spread(range(0, len(call.before[argument]), _FLOAT.size)):
            if call.depends_on(argument, offset):
                self.reads += 1
                if not call.races(argument, offset, self._other, with_write=True):
                    self.undeclared.add(f"a read of {call.operator}")
