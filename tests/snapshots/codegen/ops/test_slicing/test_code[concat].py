# Nodes: Concat
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: float32 [N, 2]
    b: float32 [N, M]

Outputs:
    y: float32 [N, M + 2]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return torch.cat([a, b], dim=1)
