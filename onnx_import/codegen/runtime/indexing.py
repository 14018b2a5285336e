"""Indexing that torch lacks, or has with other limits."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor


def encode_strings(*arrays: np.ndarray) -> tuple[Any, ...]:
    """The sorted words of the arrays, "" first, then each array as indices into them."""
    words = np.unique(np.concatenate([[""], *map(np.ravel, arrays)], dtype=object))
    codes = [np.searchsorted(words, array) for array in arrays]
    return words, *map(torch.as_tensor, codes)


def decode_strings(words: np.ndarray, codes: Tensor) -> np.ndarray:
    return np.asarray(words[codes.cpu().numpy()], dtype=object)


def wrap_negative(index: Tensor, size: int) -> Tensor:
    """Count negative indices from the end."""
    return torch.where(index < 0, index + size, index)


def gather_batched(x: Tensor, indices: Tensor, batch_dims: int) -> Tensor:
    """Index `x` with the tuples along the last axis of `indices`, batch by batch."""
    batches = [
        torch.arange(size, device=x.device).view(size, *[1] * (indices.ndim - 2 - axis))
        for axis, size in enumerate(indices.shape[:batch_dims])
    ]
    return x[(*batches, *indices.unbind(-1))]


def scatter_rows(
    x: Tensor, indices: Tensor, updates: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Restate an update at index tuples as a scatter along the rows of a matrix."""
    depth, count = indices.shape[-1], math.prod(indices.shape[:-1])
    rows = x.reshape(math.prod(x.shape[:depth]), math.prod(x.shape[depth:]))
    numbers = torch.arange(rows.shape[0], device=x.device).reshape(x.shape[:depth])
    index = numbers[indices.unbind(-1)].reshape(-1, 1).expand(count, rows.shape[1])
    return rows, index, updates.reshape(index.shape)


def scatter_mean(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """Average each element with its updates, in a type wide enough for their sum."""
    wide = torch.promote_types(
        x.dtype, torch.float32 if x.is_floating_point() else torch.int64
    )
    return x.to(wide).scatter_reduce(dim, index, source.to(wide), "mean").to(x.dtype)


def stable_topk(
    x: Tensor, k: int, dim: int = -1, largest: bool = True
) -> tuple[Tensor, Tensor]:
    """Like topk, but of equal elements the first comes first."""
    values, indices = x.sort(dim=dim, descending=largest, stable=True)
    return values.narrow(dim, 0, k), indices.narrow(dim, 0, k)
