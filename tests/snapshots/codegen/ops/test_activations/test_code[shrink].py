# Nodes: Shrink
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3, 4]

Outputs:
    y: float32 [N, 3, 4]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.where(x < -0.5, x + 0.2, torch.where(x > 0.5, x - 0.2, 0))
