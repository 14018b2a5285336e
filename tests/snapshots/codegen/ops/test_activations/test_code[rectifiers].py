# Nodes: Rectifier
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4]

Outputs:
    a: float32 [N, 4]
    b: float32 [N, 4]
    c: float32 [N, 4]
    d: float32 [N, 4]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        y = F.leaky_relu(x, negative_slope=0.2)
        return y, F.elu(x), F.celu(x, alpha=2.0), torch.where(x > 0.1, x, 0)
