"""Reductions that torch lacks, or has with other limits."""

import math

import torch
from torch import Tensor


def largest(x: Tensor, dim: tuple[int, ...], keepdim: bool = False) -> Tensor:
    """Like amax, but the maximum of nothing is the lowest value of the type."""
    if x.numel():
        return x.amax(dim, keepdim)
    return torch.full_like(x.sum(dim, keepdim), value_range(x)[0], dtype=x.dtype)


def smallest(x: Tensor, dim: tuple[int, ...], keepdim: bool = False) -> Tensor:
    """Like amin, but the minimum of nothing is the highest value of the type."""
    if x.numel():
        return x.amin(dim, keepdim)
    return torch.full_like(x.sum(dim, keepdim), value_range(x)[1], dtype=x.dtype)


def value_range(x: Tensor) -> tuple[float, float]:
    if x.is_floating_point():
        return -math.inf, math.inf
    return torch.iinfo(x.dtype).min, torch.iinfo(x.dtype).max


def product(x: Tensor, dim: tuple[int, ...], keepdim: bool = False) -> Tensor:
    """Like prod, over several axes."""
    for axis in sorted({axis % x.ndim for axis in dim}, reverse=True):
        x = x.prod(axis, keepdim, dtype=x.dtype)
    return x


def integer_mean(x: Tensor, dim: tuple[int, ...], keepdim: bool = False) -> Tensor:
    """The mean, rounded toward zero."""
    count = max(math.prod([x.shape[axis] for axis in dim]), 1)
    return x.sum(dim, keepdim).div(count, rounding_mode="trunc").to(x.dtype)


def shift_in(x: Tensor, first: int, dim: int) -> Tensor:
    """Move elements one place along `dim`; the last drops out and `first` comes in."""
    edge = torch.full_like(x.narrow(dim, 0, min(x.shape[dim], 1)), first)
    return torch.cat([edge, x], dim).narrow(dim, 0, x.shape[dim])


def determinant(x: Tensor) -> Tensor:
    """Like torch.linalg.det, for half types too."""
    wide = torch.promote_types(x.dtype, torch.float32)
    return torch.linalg.det(x.to(wide)).to(x.dtype)
