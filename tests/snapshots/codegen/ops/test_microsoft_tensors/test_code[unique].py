# Nodes: Unique
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [6]

Outputs:
    y: float32 [?]
    i: int64 [6]
    n: int64 [?]
"""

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


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        values, _, inverse, counts = unique_slices(x, dim=0, sort=False)
        return values, inverse, counts
