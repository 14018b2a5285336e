# Nodes: Where
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    mask: bool [N, 1]
    x: float32 [N, 3]

Outputs:
    a: float32 [N, 3]
    b: float32 [N, 3]
    c: float32 [N, 1]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, mask: Tensor, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        y = x.masked_fill(mask, max(-1000000000.0, torch.finfo(x.dtype).min))
        z = torch.zeros_like(mask, dtype=x.dtype).masked_fill(
            mask, max(-1000000000.0, torch.finfo(x.dtype).min)
        )
        return y, torch.where(mask, x, 0.0), z
