"""Shape operators whose parameters are known only at run time."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor


def count_range(
    start: float, limit: float, delta: float, dtype: torch.dtype, device: torch.device
) -> Tensor:
    """Like torch.arange, but empty where `limit` lies behind `start`."""
    if dtype.is_floating_point:
        count = max(math.ceil((limit - start) / delta), 0)
        wide = torch.promote_types(dtype, torch.float32)
    else:
        count, wide = max(int(-((start - limit) // delta)), 0), torch.int64
    return (start + delta * torch.arange(count, dtype=wide, device=device)).to(dtype)


def reshape_copying_zeros(x: Tensor, shape: Sequence[int]) -> Tensor:
    """Reshape, where a 0 keeps the size of that axis."""
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])


def unsqueeze_axes(x: Tensor, axes: Sequence[int]) -> Tensor:
    """Insert axes of size 1 at these positions of the result."""
    rank = x.ndim + len(axes)
    added = [axis % rank for axis in axes]
    return x[tuple(None if axis in added else slice(None) for axis in range(rank))]


def slice_backwards(
    x: Tensor, dim: int, start: int | None, stop: int | None, step: int
) -> Tensor:
    """Slice with a negative step, which torch's indexing lacks."""
    size = x.shape[dim]
    start = size - 1 if start is None else start + size if start < 0 else start
    stop = -1 if stop is None else stop + size if stop < 0 else stop
    start, stop = min(max(start, 0), size - 1), max(stop, -1)
    index = torch.arange(start, min(stop, start), step, device=x.device)
    return x[(slice(None),) * (dim % x.ndim) + (index,)]


def slice_axes(
    x: Tensor,
    starts: Sequence[int],
    ends: Sequence[int],
    axes: Sequence[int] | None = None,
    steps: Sequence[int] | None = None,
) -> Tensor:
    """Slice several axes, forwards or backwards."""
    for i, (start, end) in enumerate(zip(starts, ends)):
        dim, step = axes[i] if axes else i, steps[i] if steps else 1
        size = x.shape[dim]
        if step > 0:
            cut = slice(max(start, -size), max(end, -size), min(step, size + 1))
            x = x[(slice(None),) * (dim % x.ndim) + (cut,)]
        else:
            stop = None if end in (2**31 - 1, 2**63 - 1) else end  # "to the edge"
            x = slice_backwards(x, dim, start, stop, max(step, -size - 1))
    return x


def split_into(x: Tensor, count: int, dim: int = 0) -> tuple[Tensor, ...]:
    """Like chunk, but it gives `count` parts even if the last is empty."""
    step = (x.shape[dim] + count - 1) // count
    return x.split([step] * (count - 1) + [x.shape[dim] - step * (count - 1)], dim)


def distinct_axes(x: Tensor, axes: Sequence[int]) -> tuple[int, ...]:
    """The axes, counted from the front, and each only once."""
    return tuple(sorted({range(x.ndim)[axis] for axis in axes}))
