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


def skip_margin(
    x: Tensor, kernel_size: Sequence[int], stride: Sequence[int], slack: int
) -> Tensor:
    """Centre the windows where they leave more than `slack` elements over."""
    for dim, (kernel, step) in enumerate(zip(kernel_size, stride), 2):
        spare = (x.shape[dim] - 1) % step + 1 - kernel
        skip = torch.sym_max(spare - slack, 0) // 2
        x = x.narrow(dim, skip, x.shape[dim] - skip)
    return x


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


def max_unpool(x: Tensor, indices: Tensor, shape: Sequence[int]) -> Tensor:
    """Put each element at its index into the whole result, which is otherwise zero."""
    flat = x.new_zeros(shape).flatten()
    return flat.scatter(0, indices.flatten(), x.flatten()).view(shape)


def fold_columns(
    x: Tensor,
    output_size: Sequence[int],
    kernel_size: Sequence[int],
    dilation: Sequence[int],
    padding: Sequence[tuple[int, int]],
    stride: Sequence[int],
) -> Tensor:
    """Like F.fold, for any number of axes and a padding for each end."""
    sizes = [size + sum(pads) for size, pads in zip(output_size, padding)]
    index = torch.arange(math.prod(sizes), device=x.device).view(sizes)
    for dim, (kernel, gap, step) in enumerate(zip(kernel_size, dilation, stride)):
        index = index.unfold(dim, (kernel - 1) * gap + 1, step)[..., ::gap]
    index = index.reshape(-1, math.prod(kernel_size)).T
    columns = x.unflatten(1, (-1, index.shape[0])).flatten(2)
    image = x.new_zeros(*columns.shape[:2], math.prod(sizes))
    image = image.index_add(2, index.flatten(), columns).unflatten(2, sizes)
    return F.pad(image, [-pad for pads in reversed(padding) for pad in pads])


def causal_conv1d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    state: Tensor | None = None,
    dilation: int = 1,
) -> tuple[Tensor, Tensor]:
    """A depthwise convolution over the past, and the samples that the next call needs."""
    channels, _, kernel = weight.shape
    length = x.shape[2]
    if state is None:
        samples = F.pad(x, ((kernel - 1) * dilation, 0))
    else:
        samples = torch.cat([state, x], dim=2)
    if length == 0:
        return x, samples
    y = F.conv1d(samples, weight, bias, dilation=dilation, groups=channels)
    return y, samples[:, :, length:]
