"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 6]
    s: int64 [3]

Outputs:
    y: float32 [?, ?, ?]
"""

import math
from collections.abc import Sequence

from torch import Tensor, nn


def reshape_copying_zeros(x: Tensor, shape: Sequence[int]) -> Tensor:
    """Reshape, where a 0 keeps the size of that axis."""
    shape = [size or x.shape[axis] for axis, size in enumerate(shape)]
    if 0 in shape and -1 in shape:  # torch finds -1 ambiguous in an empty tensor
        rest = math.prod(filter(None, x.shape)) // -math.prod(filter(None, shape))
        shape[shape.index(-1)] = rest
    return x.reshape(shape)


class Model(nn.Module):
    def forward(self, x: Tensor, s: Tensor) -> Tensor:
        return reshape_copying_zeros(x, s.tolist())
