# Nodes: Gather Rotary Unsqueeze
"""PyTorch version of an ONNX model (opset 23).

Inputs:
    x: float32 [2, 2, 3, 8]
    positions: int64 [2, 3]

Outputs:
    y: float32 [2, 2, 3, 8]
"""

import torch
from torch import Tensor, nn


def rotate_halves(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotary position embedding."""
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cos_cache = nn.Buffer(torch.ones(128, 4))  # Filled from the file.
        self.sin_cache = nn.Buffer(torch.ones(128, 4))  # Filled from the file.

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        cos = self.cos_cache[positions].unsqueeze(-3)
        sin = self.sin_cache[positions].unsqueeze(-3)
        return rotate_halves(x, cos, sin)
