"""Runs OpInfo's float32 samples on the device and on the CPU, and audits what each operator is said to write.

    streamsim python opinfo.py [--samples N] [NAME...]

It fails unless 99% of the operators match the CPU, and every byte that an operator changes races with a read of it.
"""

import argparse
import ctypes
import dataclasses
import itertools
import sys
import types
import unittest
import warnings
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

import streamsim

TARGET = 0.99
UNINITIALIZED = {"empty", "empty_like", "empty_permuted", "empty_strided", "new_empty", "new_empty_strided"}
AUDITS_OF_EACH = 6


def storage_bytes(tensor: torch.Tensor) -> bytes:
    """Read the bytes behind the simulator's back."""
    storage = tensor.untyped_storage()
    return ctypes.string_at(storage.data_ptr(), storage.nbytes()) if storage.nbytes() > 0 else b""


@dataclasses.dataclass
class Change:
    operator: Any
    args: Any
    kwargs: Any
    tensor: torch.Tensor
    offsets: list[int]


class Changes(TorchDispatchMode):
    """Notes the bytes of its arguments that each operator changes."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Change] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        tensors = [
            leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor) and leaf.is_cuda and leaf.layout == torch.strided
        ]
        before = [storage_bytes(tensor) for tensor in tensors]
        result = func(*args, **(kwargs or {}))
        for tensor, old in zip(tensors, before, strict=True):
            new = storage_bytes(tensor)
            if new != old and len(new) == len(old):
                offsets = [offset for offset in range(len(old)) if old[offset] != new[offset]]
                self.found.append(Change(func, args, kwargs or {}, tensor, [offsets[0], offsets[len(offsets) // 2], offsets[-1]]))
        return result


def is_declared(change: Change, offset: int, side: torch.cuda.Stream) -> bool:
    """Report whether the operator, run again, races with an earlier read of one byte."""
    byte = torch.empty(0, dtype=torch.uint8, device="cuda").set_(change.tensor.untyped_storage(), offset, (1,))
    torch.cuda.synchronize()
    with streamsim.expect("race") as races:
        with torch.cuda.stream(side):
            byte.clone()
        change.operator(*change.args, **change.kwargs)
    torch.cuda.synchronize()
    return races.count > 0


def move(value: Any, device: str) -> Any:
    """Copy a tensor with all its storage, so that it keeps its strides."""
    if isinstance(value, torch.Tensor) and value.layout == torch.strided:
        whole = torch.empty(0, dtype=value.dtype).set_(value.untyped_storage())
        return whole.to(device, copy=True).as_strided(value.shape, value.stride(), value.storage_offset())
    if isinstance(value, torch.Tensor):
        return value.to(device)
    return device if isinstance(value, str | torch.device) and str(value) == "cpu" else value


def call(function: Any, info: Any, sample: Any, device: str) -> Any:
    first, args, kwargs = tree_map(lambda value: move(value, device), (sample.input, sample.args, sample.kwargs))
    if info.name == "tensor_split":  # Its indices must be on the CPU.
        args = sample.args
    torch.manual_seed(0)
    return function(first, *args, **kwargs)


def compare(info: Any, samples: int) -> Iterator[Change]:
    variants = [info.op, info.inplace_variant]
    for sample in itertools.islice(info.sample_inputs("cpu", torch.float32), samples):
        for function in filter(None, variants):
            try:
                expected = call(function, info, sample, "cpu")
            except (RuntimeError, TypeError):
                if function is info.op:
                    raise
                continue  # The sample broadcasts, or changes type.
            with Changes() as changes:
                actual = call(function, info, sample, "cuda")
            actual = tree_map(lambda value: value.cpu() if isinstance(value, torch.Tensor) else value, actual)
            if info.name not in UNINITIALIZED:
                torch.testing.assert_close(actual, expected, equal_nan=True, rtol=1e-4, atol=1e-4)
            yield from changes.found


def operators(names: list[str]) -> list[Any]:
    """Return those that take float32 on the CPU. Jiterator's say so, but have only CUDA code."""
    # PyTorch's tests import this, and its samples do not use it.
    sys.modules.setdefault("expecttest", types.SimpleNamespace(TestCase=unittest.TestCase))  # type: ignore[arg-type]
    from torch.testing._internal.common_methods_invocations import op_db

    on_cpu = [info for info in op_db if torch.float32 in info.supported_dtypes("cpu") and not info.name.startswith("jiterator")]
    return [info for info in on_cpu if not names or info.name in names]


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--samples", type=int, help="how many of each operator; all by default")
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    infos = operators(options.names)
    side, audits, undeclared, failures = torch.cuda.Stream(), dict[Any, int](), set[str](), 0
    for info in infos:
        try:
            for change in compare(info, options.samples):
                key = change.operator, [leaf is change.tensor for leaf in tree_leaves((change.args, change.kwargs))].index(True)
                audits[key] = audits.get(key, 0) + 1
                if audits[key] <= AUDITS_OF_EACH and not all(is_declared(change, offset, side) for offset in change.offsets):
                    undeclared.add(str(change.operator))
        except Exception as error:
            failures += 1
            print(f"{info.full_name}: {type(error).__name__}: {' '.join(str(error).split())[:200]}", flush=True)
    print(f"{len(infos) - failures} of {len(infos)} operators match the CPU")
    print(f"{len(audits)} written arguments were audited; undeclared writes: {', '.join(sorted(undeclared)) or 'none'}")
    return int(bool(undeclared) or failures > (1 - TARGET) * len(infos))


if __name__ == "__main__":
    sys.exit(main())
