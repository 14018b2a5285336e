# Nodes: AtenCall
"""PyTorch version of an ONNX model (opset 11).

Inputs:
    x: float32 [3]

Outputs:
    y: float32 [3]
    i: int64 [3]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        values, indices = torch.cummin(x, dim=0)
        return values, indices
