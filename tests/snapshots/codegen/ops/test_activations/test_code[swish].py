# Nodes: Binary Swish
"""PyTorch version of an ONNX model (opset 28).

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
        return F.silu(x), x * torch.sigmoid(2.0 * x) * x
