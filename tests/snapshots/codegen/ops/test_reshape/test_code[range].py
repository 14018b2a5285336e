# Nodes: Cast Range
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N]

Outputs:
    a: int64 [N]
    b: float32 [((N + 1) // 2)]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        length = x.shape[0]
        positions = torch.arange(0, length, 2, device=x.device).float().to(x.dtype)
        return torch.arange(length, device=x.device), positions
