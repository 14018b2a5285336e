"""Splitting into lists."""

import numpy as np
from torch import Tensor


def split_into_list(x: Tensor, sizes: int | list[int], dim: int) -> list[Tensor]:
    """Like `split`, but an empty axis has no parts of a given size."""
    if isinstance(sizes, int) and x.shape[dim] == 0:
        return []
    return list(x.split(sizes, dim))


def split_text_array(
    x: np.ndarray, sizes: int | tuple[int, ...] | list[int] | None, axis: int
) -> list[np.ndarray]:
    """Parts of one size or of the given sizes; for None, slices without the axis."""
    length = x.shape[axis]
    if sizes is None:
        return [x.take([index], axis).squeeze(axis) for index in range(length)]
    if isinstance(sizes, int):
        return np.split(x, range(sizes, length, sizes), axis) if length else []
    return np.split(x, np.cumsum(sizes)[:-1], axis)
