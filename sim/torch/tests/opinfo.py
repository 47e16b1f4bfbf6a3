"""Runs OpInfo's float32 samples on the device and on the CPU, and audits what each operator is said to touch.

    streamsim python opinfo.py [--samples N] [NAME...]

It fails unless 99% of the operators match the CPU, and the audit finds nothing undeclared.
"""

import argparse
import itertools
import sys
import types
import unittest
import warnings
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map

from audit import Audit

TARGET = 0.99
UNINITIALIZED = {"empty", "empty_like", "empty_permuted", "empty_strided", "new_empty", "new_empty_strided"}


def move(value: Any, device: str) -> Any:
    """Copy a tensor with all its storage, so that it keeps its strides."""
    if isinstance(value, torch.Tensor) and value.layout == torch.strided:
        whole = torch.empty(0, dtype=value.dtype).set_(value.untyped_storage())
        return whole.to(device, copy=True).as_strided(value.shape, value.stride(), value.storage_offset())
    if isinstance(value, torch.Tensor):
        return value.to(device)
    return device if isinstance(value, str | torch.device) and str(value) == "cpu" else value


def call(function: Any, info: Any, sample: Any, device: str, with_gradients: bool = False) -> Any:
    first, args, kwargs = tree_map(lambda value: move(value, device), (sample.input, sample.args, sample.kwargs))
    if info.name == "tensor_split":  # Its indices must be on the CPU.
        args = sample.args
    if with_gradients:
        first.requires_grad_()
    torch.manual_seed(0)
    return function(first, *args, **kwargs)


def on_host(value: Any, info: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    return torch.zeros_like(value, device="cpu") if info.name in UNINITIALIZED else value.cpu()


def compare(info: Any, samples: list[Any], audit: Audit) -> None:
    """Raise an exception unless the operator, and its in-place form, give what they do on the CPU."""
    for sample, function in itertools.product(samples, filter(None, [info.op, info.inplace_variant])):
        try:
            expected = tree_map(lambda value: on_host(value, info), call(function, info, sample, "cpu"))
        except (RuntimeError, TypeError):
            if function is info.op:
                raise
            continue  # The sample broadcasts, or changes type.
        with audit:
            actual = call(function, info, sample, "cuda")
        torch.testing.assert_close(tree_map(lambda value: on_host(value, info), actual), expected, equal_nan=True, rtol=1e-4, atol=1e-4)
        audit.check()


def audit_backward(info: Any, samples: list[Any], audit: Audit) -> None:
    for sample in samples:
        first = sample.input
        if not info.supports_autograd or not isinstance(first, torch.Tensor) or first.dtype != torch.float32:
            continue
        try:
            results = [r for r in tree_leaves(call(info.op, info, sample, "cuda", True)) if getattr(r, "requires_grad", False)]
            gradients = [torch.rand_like(result) for result in results]
            with audit:
                torch.autograd.backward(results, gradients)
        except RuntimeError:  # PyTorch has no derivative for this sample.
            continue
        audit.check()


def all_operators() -> list[Any]:
    # PyTorch's tests import this, and its samples do not use it.
    sys.modules.setdefault("expecttest", types.SimpleNamespace(TestCase=unittest.TestCase))  # type: ignore[arg-type]
    from torch.testing._internal.common_methods_invocations import op_db

    return list(op_db)


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--samples", type=int, help="how many of each operator; all by default")
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    audit, matches, failures, left_out = Audit(), 0, 0, list[str]()
    for info in all_operators():
        on_cpu, on_gpu = (torch.float32 in info.supported_dtypes(device) for device in ("cpu", "cuda"))
        if not (on_cpu or on_gpu) or (options.names and info.name not in options.names):
            continue
        has_cpu_code = on_cpu and not info.name.startswith("jiterator")  # Jiterator's claim to.
        samples = list(itertools.islice(info.sample_inputs("cpu", torch.float32), options.samples)) if has_cpu_code else []
        if not samples:
            left_out.append(info.full_name)
            continue
        try:
            compare(info, samples, audit)
            audit_backward(info, samples[:3], audit)
            matches += 1
        except Exception as error:
            failures += 1
            print(f"{info.full_name}: {type(error).__name__}: {' '.join(str(error).split())[:200]}", flush=True)
    print(f"{matches} of {matches + failures} operators match the CPU")
    print(f"{len(left_out)} more have no result on the CPU to match: {', '.join(left_out)}")
    print(f"{audit.writes} writes and {audit.reads} reads of {len(+audit.calls)} kernels were audited")
    print(f"undeclared: {', '.join(sorted(audit.undeclared)) or 'none'}")
    return int(bool(audit.undeclared) or matches < TARGET * (matches + failures))


if __name__ == "__main__":
    sys.exit(main())
