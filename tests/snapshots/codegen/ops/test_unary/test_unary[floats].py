# Nodes: Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N]

Outputs:
    y: float32 [N]
    z: float32 [N]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return F.mish(-x.exp()), torch.where(x.isnan(), x, x.sign())
