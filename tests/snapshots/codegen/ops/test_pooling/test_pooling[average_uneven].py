# Nodes: AveragePool
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, H, W]

Outputs:
    y: float32 [N, 2, H, W]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        counted = F.pad(torch.ones_like(x[:1, :1]), (0, 1, 0, 1))
        share = F.avg_pool2d(counted, kernel_size=2, stride=1)
        return F.avg_pool2d(F.pad(x, (0, 1, 0, 1)), kernel_size=2, stride=1) / share
