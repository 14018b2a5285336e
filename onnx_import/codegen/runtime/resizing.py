"""Resizing that F.interpolate cannot do. Positions are always float32, as in ONNX."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor


def interpolate_half_pixel(x: Tensor, size: Sequence[int], **options: Any) -> Tensor:
    """Like F.interpolate, but an axis that shrinks to 1 keeps its first element."""
    for dim, length in enumerate(size, 2):
        if length == 1:
            x = x.narrow(dim, 0, 1)
    return F.interpolate(x, size, **options)


def scaled_size(
    x: Tensor, scales: Sequence[float], dims: Sequence[int] | None = None
) -> list[int]:
    """The sizes times the scales, multiplied in float32 and rounded down."""
    sizes = [x.shape[dim] for dim in dims or range(x.ndim)]
    factors = torch.tensor(scales, dtype=torch.float32, device="cpu")
    return (factors * factors.new_tensor(sizes)).long().tolist()


def fitted_size(
    x: Tensor,
    box: Sequence[int],
    dims: Sequence[int] | None = None,
    cover: bool = False,
) -> tuple[list[int], list[float]]:
    """The sizes and scales that keep the aspect ratio and fit in, or cover, a box."""
    sizes = [x.shape[dim] for dim in dims or range(x.ndim)]
    lengths = torch.tensor(sizes, dtype=torch.float32, device="cpu")
    ratios = lengths.new_tensor(box) / lengths
    scale = ratios.max() if cover else ratios.min()
    return (lengths * scale + 0.5).long().tolist(), [scale.item()] * len(sizes)


def take_along(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """Like index_select, which loses channels-last and is slow on the last axis."""
    if x.ndim == 4 and dim > 1 and x.stride(1) < x.stride(3):
        return x.movedim(1, -1).index_select(dim - 1, index).movedim(-1, 1)
    if dim < x.ndim - 1:
        return x.index_select(dim, index)
    return x.gather(dim, index.expand(*x.shape[:-1], -1))


class Nearest(NamedTuple):
    """Take the element at the rounded position."""

    rounding: str

    def __call__(self, x: Tensor, dim: int, source: Tensor, scale: float) -> Tensor:
        if self.rounding.startswith("round"):  # within 1e-6 of the middle is a tie
            margin = 1e-6 if self.rounding == "round_prefer_floor" else -1e-6
            source = source.floor() + (source - source.floor() - 0.5 > margin)
        elif self.rounding == "ceil" or (self.rounding == "legacy" and scale < 1):
            source = source.ceil()
        return take_along(x, dim, source.long().clamp(0, x.shape[dim] - 1))


def resize_nearest(x: Tensor, size: Sequence[int], dims: Sequence[int]) -> Tensor:
    """Like F.interpolate's "nearest", which rounds a few positions the other way."""
    for new, dim in zip(size[::-1], dims[::-1]):
        index = torch.arange(new, dtype=torch.float32, device=x.device)
        source = index / (index.new_full((), new) / x.shape[dim])
        x = take_along(x, dim % x.ndim, source.long().clamp(max=x.shape[dim] - 1))
    return x


class Interpolating(NamedTuple):
    """Blend the elements around a position: linearly, or cubically with `cubic_a`."""

    cubic_a: float | None = None
    antialias: bool = False
    exclude_outside: bool = False

    def __call__(self, x: Tensor, dim: int, source: Tensor, scale: float) -> Tensor:
        if self.antialias and source.shape[0] == x.shape[dim]:
            return x
        sharpness = min(scale, 1.0) if self.antialias else 1.0
        reach = math.ceil((1 if self.cubic_a is None else 2) / sharpness)
        offsets = torch.arange(1 - reach, reach + 1, device=x.device)
        taps = source.floor().long() + offsets[:, None]
        t = (taps - source).abs() * sharpness
        if (a := self.cubic_a) is None:
            weights = (1 - t).clamp(min=0)
        else:
            near = ((a + 2) * t - (a + 3)) * t * t + 1
            weights = torch.where(t <= 1, near, a * (t - 1) * (t - 2) ** 2 * (t < 2))
        inside = taps.clamp(0, x.shape[dim] - 1)
        if self.exclude_outside:
            weights = weights * (taps == inside)
        weights = weights / weights.sum(dim=0)
        x = x if x.is_floating_point() else x.float()
        weights = weights.to(x.dtype)[(..., *[None] * (x.ndim - 1 - dim))]
        y = take_along(x, dim, inside[0]) * weights[0]
        for tap in range(1, 2 * reach):
            y = torch.addcmul(y, take_along(x, dim, inside[tap]), weights[tap])
        return y


def source_positions(
    index: Tensor, old: int, scale: float | None, coordinates: str
) -> Tensor:
    """Where each index of a resized axis lies on the original one."""
    new = index.shape[0]
    if coordinates == "align_corners":
        return index * (old - 1) / torch.sym_max(new - 1, 1)
    ratio = index.new_full((), scale) if scale else index.new_full((), new) / old
    if coordinates == "asymmetric":
        return index / ratio
    if coordinates == "pytorch_half_pixel" and new == 1:
        return index
    if coordinates == "half_pixel_symmetric":
        # On the CPU, since some devices have no float64.
        wide = torch.arange(new, dtype=torch.float64, device="cpu")
        count = wide.new_full((), new, dtype=torch.float32)
        ratio = count.new_full((), scale) if scale else count / old
        shift = old / 2 * (1 - count / (ratio * old))
        return (shift + (wide + 0.5) / ratio - 0.5).float().to(index.device)
    centres = (index + 0.5) / ratio
    return centres if coordinates == "tf_half_pixel_for_nn" else centres - 0.5


def resize(
    x: Tensor,
    sample: Callable[[Tensor, int, Tensor, float], Tensor],
    coordinates: str,
    size: Sequence[int],
    dims: Sequence[int] | None = None,
    scales: Sequence[float | None] | None = None,
    roi: Sequence[float] | None = None,
    fill: float = 0.0,
) -> Tensor:
    """Resize one axis after the other. `roi` lists relative starts, then ends."""
    dtype, dims = x.dtype, [dim % x.ndim for dim in dims or range(x.ndim)]
    if all(new == x.shape[dim] for new, dim in zip(size, dims)):
        return x
    for i, (new, dim) in reversed(list(enumerate(zip(size, dims)))):
        old, scale = x.shape[dim], scales[i] if scales else None
        if new == old and scale in (None, 1):
            continue
        index = torch.arange(new, dtype=torch.float32, device=x.device)
        if not roi:
            source = source_positions(index, old, scale, coordinates)
            x = sample(x, dim, source, scale or new / old)
            continue
        first, last = index.new_full((), roi[i]), index.new_full((), roi[i + len(size)])
        if new > 1:
            source = first * (old - 1) + index * (last - first) * (old - 1) / (new - 1)
        else:
            source = index + 0.5 * (first + last) * (old - 1)
        outside = (source < 0) | (source > old - 1)
        x = sample(x, dim, source, scale or new / old)
        x = x.masked_fill(outside.view(-1, *[1] * (x.ndim - 1 - dim)), fill)
    if x.dtype != dtype:  # integers were interpolated as floats
        x = x.clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max).to(dtype)
    return x
