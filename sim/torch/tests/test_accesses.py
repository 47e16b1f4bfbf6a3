"""What an operator is taken to read and write, and when it makes the host wait."""

import contextlib
from collections.abc import Callable

import pytest
import torch
from torch import Tensor

import streamsim

Operation = Callable[[Tensor, Tensor], object]  # of a matrix of 4 by 6, and the indices 1 and 3

ODD_ROWS = [(row, column) for row in (1, 3) for column in range(6)]
TWO_COLUMNS = [(row, column) for row in range(4) for column in (1, 3)]

TOUCHES: dict[str, tuple[Operation, list[tuple[int, int]]]] = {
    "strided": (lambda x, _: x[1::2].sum(), ODD_ROWS),
    "transposed": (lambda x, _: x.t()[1:4:2].zero_(), TWO_COLUMNS),
    "diagonal": (lambda x, _: x.diagonal().neg_(), [(i, i) for i in range(4)]),
    "expanded": (lambda x, _: x[1, 1].expand(9, 9) + 1, [(1, 1)]),
    "index_select": (lambda x, i: x.index_select(1, i), TWO_COLUMNS),
    "embedding": (lambda x, i: torch.nn.functional.embedding(i, x), ODD_ROWS),
    "index_fill_": (lambda x, i: x.index_fill_(0, i, 0), ODD_ROWS),
    "index_add_": (lambda x, i: x.index_add_(0, i, x.new_ones(2, 6)), ODD_ROWS),
    "subscript": (lambda x, i: x[:, i], TWO_COLUMNS),
    "negative subscripts": (lambda x, i: x[i, -i], [(1, 5), (3, 3)]),
    "index_put_": (lambda x, i: x.index_put_((i,), x.new_ones(6)), ODD_ROWS),
    "gather": (lambda x, i: x.gather(1, i.view(2, 1)), [(0, 1), (1, 3)]),
    "scatter_": (lambda x, i: x.scatter_(0, i.view(1, 2), 0), [(1, 0), (3, 1)]),
    "take": (lambda x, i: x.t().take(i), [(1, 0), (3, 0)]),
    "view": (lambda x, _: x.view(24).unfold(0, 2, 1), []),
    "shape only": (lambda x, _: torch.zeros_like(x), []),
}


def racing(races: bool) -> contextlib.AbstractContextManager[object]:
    return streamsim.expect("race") if races else contextlib.nullcontext()


@pytest.mark.parametrize("name", TOUCHES)
def test_operator_touches_exactly_its_elements(name: str, side: torch.cuda.Stream) -> None:
    operation, touched = TOUCHES[name]
    x, indices = torch.zeros(4, 6, device="cuda"), torch.tensor([1, 3], device="cuda")
    for element in [(row, column) for row in range(4) for column in range(6)]:
        torch.cuda.synchronize()
        with racing(element in touched):
            with torch.cuda.stream(side):
                x[element].zero_()
            operation(x, indices)


@pytest.mark.parametrize("training", [True, False])
def test_batch_norm_writes_its_statistics_only_in_training(training: bool, side: torch.cuda.Stream) -> None:
    layer = torch.nn.BatchNorm1d(3).cuda().train(training)
    assert layer.running_mean is not None
    with racing(training):
        with torch.cuda.stream(side):
            layer.running_mean.clone()
        layer(torch.ones(2, 3, device="cuda"))


WAITS: dict[str, tuple[Operation, bool]] = {
    "item": (lambda x, _: x[0, 0].item(), True),
    "nonzero": (lambda x, _: x.nonzero(), True),
    "mask": (lambda x, _: x[x > 0], True),
    "blocking upload": (lambda x, _: torch.ones(1).cuda(), True),
    "pageable download": (lambda x, _: torch.empty(4, 6).copy_(x, non_blocking=True), True),
    "indices on the host": (lambda x, _: x[[0, 1]], True),
    "repeats": (lambda x, i: i.repeat_interleave(i), True),
    "repeats with a size": (lambda x, i: i.repeat_interleave(i, output_size=4), False),
    "indices": (lambda x, i: x[i], False),
    "masked fill": (lambda x, _: x.__setitem__(x > 0, 1.0), False),
    "masked fill with a tensor": (lambda x, _: x.masked_fill(x > 0, x.min()), True),
    "masked fill with a host's tensor": (lambda x, _: x.masked_fill_(x > 0, torch.tensor(1.0)), False),
    "index fill with a tensor": (lambda x, i: x.index_fill_(0, i, x.min()), True),
    "normal with deviations": (lambda x, _: torch.normal(x, x), True),
    "normal with one deviation": (lambda x, _: torch.normal(x, 1.0), False),
    "pageable upload": (lambda x, _: torch.ones(1).cuda(non_blocking=True), False),
    "pinned download": (lambda x, _: x.to("cpu", non_blocking=True), False),
}


@pytest.mark.parametrize("name", WAITS)
def test_operator_waits_only_where_a_gpu_does(name: str) -> None:
    operation, waits = WAITS[name]
    x, indices = torch.zeros(4, 6, device="cuda"), torch.tensor([1, 3], device="cuda")
    x.add_(1)
    earlier = torch.cuda.current_stream().record_event()
    operation(x, indices)
    assert earlier.query() == waits


@pytest.mark.parametrize("operation", [torch.nonzero, lambda x: x.masked_fill_(x > 0, x.min())])
def test_result_of_an_operator_that_waits_is_written_after_the_wait(operation, side: torch.cuda.Stream) -> None:
    found = operation(torch.ones(4, device="cuda"))
    with streamsim.expect("race"), torch.cuda.stream(side):
        found.clone()


def test_use_of_a_freed_storage_is_a_finding() -> None:
    x = torch.ones(4, device="cuda")
    x.untyped_storage().resize_(0)
    with streamsim.expect("misuse"), pytest.raises(RuntimeError, match="storage has only 0 bytes"):
        x.sum()
