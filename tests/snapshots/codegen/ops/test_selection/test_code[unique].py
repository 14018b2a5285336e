# Nodes: Reshape Unique
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: int64 [N, 9]

Outputs:
    y: int64 [?]
    first: int64 [?]
    inverse: int64 [9*N]
    counts: int64 [?]
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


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


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    y: Tensor
    first: Tensor
    inverse: Tensor
    counts: Tensor


class Model(nn.Module):
    def forward(self, x: Tensor) -> ModelOutput:
        values, first, inverse, counts = unique_slices(x.reshape(-1), dim=0)
        return exportable(ModelOutput(values, first, inverse, counts))
