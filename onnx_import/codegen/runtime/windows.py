"""Sliding windows that PyTorch's own arguments cannot describe."""

import math
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


def pad_same(
    x: Tensor,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    value: float = 0.0,
    extra_first: bool = False,
) -> Tensor:
    """Pad so that ceil(size / stride) windows fit. An odd element goes last."""
    pads: list[int] = []
    for size, kernel, step in zip(x.shape[2:], kernel_size, stride):
        total = torch.sym_max(kernel - 1 - (size - 1) % step, 0)
        before = (total + 1) // 2 if extra_first else total // 2
        pads = [before, total - before, *pads]
    return F.pad(x, pads, value=value)


def reduce_windows(
    x: Tensor,
    reduce: Callable[..., Tensor],
    kernel_size: Sequence[int],
    stride: Sequence[int],
    dilation: Sequence[int],
) -> Tensor:
    """Pool over any number of spatial axes, one after the other."""
    for dim, (kernel, step, gap) in enumerate(zip(kernel_size, stride, dilation), 2):
        windows = x.unfold(dim, (kernel - 1) * gap + 1, step)
        x = reduce(windows[..., ::gap], dim=-1)
    return x


def flat_indices(
    indices: Tensor,
    shape: Sequence[int],
    padded_shape: Sequence[int] | None = None,
    before: Sequence[int] | None = None,
    transposed: bool = False,
) -> Tensor:
    """Turn positions in each padded channel into positions in the whole input."""
    batch, channels, *sizes = shape
    planes = torch.arange(batch * channels, device=indices.device) * math.prod(sizes)
    result = planes.view(batch, channels, *[1] * len(sizes))
    for axis in reversed(range(len(sizes))):
        length = (padded_shape or shape)[axis + 2]
        position = indices % length - (before[axis] if before else 0)
        step = math.prod(sizes[:axis] if transposed else sizes[axis + 1 :])
        result, indices = result + position * step, indices // length
    return result
