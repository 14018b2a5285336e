"""Picking, marking and reordering elements."""

import torch
from torch import Tensor

from onnx_import.codegen.runtime.indexing import wrap_negative


def one_hot(indices: Tensor, depth: int, dim: int = -1) -> Tensor:
    """A bool mask. Unlike in F.one_hot, an index may be negative or out of range."""
    classes = torch.arange(depth, device=indices.device)
    return (wrap_negative(indices, depth).unsqueeze(-1) == classes).movedim(-1, dim)


def unique_slices(
    x: Tensor, dim: int, sort: bool = True
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The distinct slices, where each first occurs, the inverse, and the counts."""
    _, inverse, counts = x.detach().unique(
        return_inverse=True, return_counts=True, dim=dim if x.ndim > 1 else None
    )
    first = inverse.argsort(stable=True)[counts.cumsum(0) - counts]
    if not sort:
        first, order = first.sort()
        inverse, counts = order.argsort()[inverse], counts[order]
    return x.movedim(dim, 0)[first].movedim(0, dim), first, inverse, counts


def reverse_prefixes(x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse the first `lengths[i]` steps of each sequence `x[i]`."""
    rows = torch.arange(x.shape[0], device=x.device)[:, None]
    steps = torch.arange(x.shape[1], device=x.device)
    mirrored = lengths[:, None] - 1 - steps
    return x[rows, torch.where(mirrored >= 0, mirrored, steps)]


def write_steps(
    cache: Tensor, update: Tensor, starts: Tensor, dim: int, circular: bool = False
) -> Tensor:
    """A copy of `cache` with `update[i]` written along `dim` from `starts[i]` on."""
    rows = torch.arange(cache.shape[0], device=cache.device)[:, None]
    steps = starts[:, None] + torch.arange(update.shape[dim], device=cache.device)
    if circular:
        steps = steps % cache.shape[dim]
    written = cache.movedim(dim, 1).index_put((rows, steps), update.movedim(dim, 1))
    return written.movedim(1, dim)


def grouped_matmul(x: Tensor, weights: Tensor, groups: Tensor) -> Tensor:
    """`x[m] @ weights[groups[m, i]]` for every `m` and `i`, one group at a time."""
    result = x.new_zeros(*groups.shape, weights.shape[-1])
    for group, weight in enumerate(weights):
        rows, slots = torch.where(groups == group)
        result[rows, slots] = (x[rows] @ weight).to(result.dtype)
    return result
