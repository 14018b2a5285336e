# Nodes: BitCast
"""PyTorch version of an ONNX model (opset 26).

Inputs:
    x: float32 [N]

Outputs:
    y: int32 [N]
    z: float32 [N]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        y = x.float().view(torch.int32)
        return y, y.view(torch.float32).to(x.dtype)
