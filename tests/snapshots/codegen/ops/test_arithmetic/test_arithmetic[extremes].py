# Nodes: Binary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: float32 [3]
    b: float32 [3]

Outputs:
    y: float32 [3]
    z: float32 [3]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        x = torch.minimum(a, b)
        return x, a.clamp(min=max(-1000000000.0, torch.finfo(a.dtype).min))
