# Nodes: Random
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2]

Outputs:
    y: float64 [N, 2]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return 3.0 * torch.rand_like(x, dtype=torch.float64) + 1.0
