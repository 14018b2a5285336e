# Nodes: Binary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: int64 [N]
    u: uint8 [N]

Outputs:
    q: int64 [N]
    m: int64 [N]
    f: int64 [N]
    p: uint8 [N]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, a: Tensor, u: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        return torch.div(a, -4, rounding_mode="trunc"), a % -4, a.fmod(-4), u // 3
