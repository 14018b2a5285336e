# Nodes: GatherElements
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3]
    i: int32 [2, 2]

Outputs:
    y: float32 [2, 2]
"""

import torch
from torch import Tensor, nn


def wrap_negative(index: Tensor, size: int) -> Tensor:
    """Count negative indices from the end."""
    return torch.where(index < 0, index + size, index)


class Model(nn.Module):
    def forward(self, x: Tensor, i: Tensor) -> Tensor:
        x = x.gather(1, wrap_negative(i.long(), 3))
        return x
