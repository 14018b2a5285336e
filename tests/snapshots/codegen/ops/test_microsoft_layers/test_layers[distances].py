# Nodes: Distances
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: float32 [N, 3]
    b: float32 [M, 3]

Outputs:
    y: float32 [N, M]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return torch.cdist(a, b).square()
