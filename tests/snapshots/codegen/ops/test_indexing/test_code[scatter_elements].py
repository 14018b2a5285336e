# Nodes: ScatterElements
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3]
    i: int64 [2, 2]
    u: float32 [2, 2]

Outputs:
    y: float32 [N, 3]
"""

import torch
from torch import Tensor, nn


def wrap_negative(index: Tensor, size: int) -> Tensor:
    """Count negative indices from the end."""
    return torch.where(index < 0, index + size, index)


class Model(nn.Module):
    def forward(self, x: Tensor, i: Tensor, u: Tensor) -> Tensor:
        return x.scatter(1, wrap_negative(i, 3), u)
