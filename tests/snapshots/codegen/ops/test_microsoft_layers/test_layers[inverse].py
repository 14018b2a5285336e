# Nodes: Inverse
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, 2]

Outputs:
    y: float32 [N, 2, 2]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.linalg.inv(x)
