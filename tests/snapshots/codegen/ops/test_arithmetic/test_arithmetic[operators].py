# Nodes: Binary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: float32 [N, 3]
    b: float32 [3]

Outputs:
    y: float32 [N, 3]
    z: bool [N, 3]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        return (torch.div(2.0, a + b + 2.0) + 1.0 / b) / 2.0, 2.0 < a
