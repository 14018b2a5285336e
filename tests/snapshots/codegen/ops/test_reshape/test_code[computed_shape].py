# Nodes: Reshape
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 6]
    s: int64 [3]

Outputs:
    y: float32 [?, ?, ?]
"""

from collections.abc import Sequence

from torch import Tensor, nn


def reshape_copying_zeros(x: Tensor, shape: Sequence[int]) -> Tensor:
    """Reshape, where a 0 keeps the size of that axis."""
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])


class Model(nn.Module):
    def forward(self, x: Tensor, s: Tensor) -> Tensor:
        return reshape_copying_zeros(x, s.tolist())
