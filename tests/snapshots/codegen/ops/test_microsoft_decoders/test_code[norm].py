# Nodes: Binary RMSNorm Reshape
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [B, T, 12]

Outputs:
    y: float32 [B, T, 12]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scale = nn.Parameter(nn.init.normal_(torch.empty(3, 4), std=0.02))

    def forward(self, x: Tensor) -> Tensor:
        x = F.rms_norm(x.unflatten(-1, (3, 4)), (4,), eps=0.01) * self.scale
        return x.flatten(2)
