# Nodes: Binary Swish
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [B, T, 12]

Outputs:
    y: float32 [B, T, 12]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.silu(x * 0.25)
