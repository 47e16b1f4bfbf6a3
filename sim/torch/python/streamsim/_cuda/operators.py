"""Operators that PyTorch's layers use on a GPU, and that have no CPU kernel. Here they are made of ones that have."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_library = torch.library.Library("aten", "IMPL")


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm_cell(
    input_gates: Tensor, hidden_gates: Tensor, cell: Tensor, input_bias: Tensor | None = None, hidden_bias: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    take, keep, new, show = (_biased(input_gates, input_bias) + _biased(hidden_gates, hidden_bias)).chunk(4, 1)
    take, keep, new, show = take.sigmoid(), keep.sigmoid(), new.tanh(), show.sigmoid()
    next_cell = keep * cell + take * new
    return show * next_cell.tanh(), next_cell, torch.cat([take, keep, new, show], 1)


def _gru_cell(
    input_gates: Tensor, hidden_gates: Tensor, hidden: Tensor, input_bias: Tensor | None = None, hidden_bias: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    input_reset, input_update, input_new = _biased(input_gates, input_bias).chunk(3, 1)
    hidden_reset, hidden_update, hidden_new = _biased(hidden_gates, hidden_bias).chunk(3, 1)
    reset, update = (input_reset + hidden_reset).sigmoid(), (input_update + hidden_update).sigmoid()
    new = (input_new + reset * hidden_new).tanh()
    return new + update * (hidden - new), torch.cat([reset, update, new, hidden, hidden_new], 1)


def _over_channels(statistic: Tensor, like: Tensor) -> Tensor:
    return statistic.reshape(1, -1, *[1] * (like.dim() - 2))


def _other_dimensions(batch: Tensor) -> list[int]:
    return [0, *range(2, batch.dim())]


def _precise(batch: Tensor) -> Tensor:
    return batch.to(torch.promote_types(batch.dtype, torch.float32))


def _batch_statistics(batch: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    variance, mean = torch.var_mean(_precise(batch), _other_dimensions(batch), correction=0)
    return mean, (variance + eps).rsqrt()


def _gather_statistics(
    batch: Tensor,
    means: Tensor,
    inverse_deviations: Tensor,
    running_mean: Tensor | None,
    running_variance: Tensor | None,
    momentum: float,
    eps: float,
    counts: Tensor,
) -> tuple[Tensor, Tensor]:
    total = counts.sum()
    shares = (counts / total).unsqueeze(1)
    mean = (shares * means).sum(0)
    variance = (shares * (inverse_deviations.pow(-2) - eps + (means - mean).square())).sum(0)
    if running_mean is not None:
        running_mean.lerp_(mean.to(running_mean.dtype), momentum)
    if running_variance is not None:
        running_variance.lerp_((variance * total / (total - 1)).to(running_variance.dtype), momentum)
    return mean, (variance + eps).rsqrt()


def _normalize(batch: Tensor, weight: Tensor | None, bias: Tensor | None, mean: Tensor, inverse_deviation: Tensor, eps: float) -> Tensor:
    scale = inverse_deviation if weight is None else inverse_deviation * weight
    result = (batch - _over_channels(mean, batch)) * _over_channels(scale, batch)
    return (result if bias is None else result + _over_channels(bias, batch)).to(batch.dtype)


def _reduce_gradients(
    gradient: Tensor, batch: Tensor, mean: Tensor, inverse_deviation: Tensor, weight: Tensor | None, *_wanted: bool
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    total = _precise(gradient).sum(_other_dimensions(batch))
    weighted = (gradient * (batch - _over_channels(mean, batch))).sum(_other_dimensions(batch))
    kind = total.dtype if weight is None else weight.dtype
    return total, weighted, (weighted * inverse_deviation).to(kind), total.to(kind, copy=True)


def _input_gradient(
    gradient: Tensor,
    batch: Tensor,
    mean: Tensor,
    inverse_deviation: Tensor,
    weight: Tensor | None,
    total: Tensor,
    weighted: Tensor,
    counts: Tensor,
) -> Tensor:
    count = counts.sum()
    slope = _over_channels(inverse_deviation.square() * weighted / count, batch)
    scale = inverse_deviation if weight is None else inverse_deviation * weight
    centred = gradient - _over_channels(total / count, batch) - (batch - _over_channels(mean, batch)) * slope
    return (centred * _over_channels(scale, batch)).to(batch.dtype)


def _with_result_type(product: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Return the form of a product of matrices whose last argument is out_dtype."""

    def kernel(*args: Any, out: Tensor | None = None, **factors: Any) -> Tensor:
        result = product(*map(_precise, args[:-1]), **factors).to(args[-1])
        return result if out is None else out.resize_(result.shape).copy_(result)

    return kernel


def _refuse_to_nest(batch: Tensor, mask: Tensor) -> bool:
    """Keep TransformerEncoder on its ordinary path, which needs no nested tensors. It waits for the mask as a GPU does."""
    mask.any().item()
    return False


def _no_cudnn(*_: object) -> bool:
    return False


def patch(_: object) -> None:
    # Autograd goes through what these are made of, so they need no backward operators.
    for name, cell in {"_thnn_fused_lstm_cell": _lstm_cell, "_thnn_fused_gru_cell": _gru_cell}.items():
        _library.impl(name, cell, "AutogradCUDA")
        _library.impl(name, cell, "CUDA")
    for name in ("mm", "addmm", "bmm", "baddbmm"):
        for overload in ("dtype", "dtype_out"):
            _library.impl(f"{name}.{overload}", _with_result_type(getattr(torch, name)), "CUDA")
    kernels = {
        "_nested_tensor_from_mask_left_aligned": _refuse_to_nest,
        "batch_norm_stats": _batch_statistics,
        "batch_norm_gather_stats_with_counts": _gather_statistics,
        "batch_norm_elemt": _normalize,
        "batch_norm_backward_reduce": _reduce_gradients,
        "batch_norm_backward_elemt": _input_gradient,
        "_use_cudnn_ctc_loss": _no_cudnn,
        "_use_cudnn_ctc_loss.Tensor": _no_cudnn,
        "_use_miopen_ctc_loss": _no_cudnn,
        "_use_miopen_ctc_loss.Tensor": _no_cudnn,
    }
    for name, kernel in kernels.items():
        if hasattr(torch.ops.aten, name.partition(".")[0]):
            _library.impl(name, kernel, "CUDA")
