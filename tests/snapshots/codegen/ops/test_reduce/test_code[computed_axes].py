# Nodes: DynamicReduce
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 3]
    axes: int64 [K]

Outputs:
    y: float32 [?, ?]
"""

from collections.abc import Sequence

from torch import Tensor, nn


def distinct_axes(x: Tensor, axes: Sequence[int]) -> tuple[int, ...]:
    """The axes, counted from the front, and each only once."""
    return tuple(sorted({range(x.ndim)[axis] for axis in axes}))


class Model(nn.Module):
    def forward(self, x: Tensor, axes: Tensor) -> Tensor:
        axes = distinct_axes(x, axes.tolist())
        return x.sum(dim=axes, keepdim=True) if axes else x
