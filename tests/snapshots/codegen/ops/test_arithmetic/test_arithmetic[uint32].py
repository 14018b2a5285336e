# Nodes: Binary Cast
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: uint32 [2]
    b: uint32 [2]

Outputs:
    y: uint32 [2]
    z: bool [2]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        x = (a.long() + b.long()).to(torch.uint32).long() // b.long()
        return x.to(torch.uint32), a.long() > 4000000000
