# Nodes: Cast Unary
"""PyTorch version of an ONNX model (opset 18).

Inputs:
    x: int32 [3]
    u: uint64 [2]

Outputs:
    e: int32 [3]
    r: int32 [3]
    s: uint64 [2]
    a: uint64 [2]
    n: uint64 [2]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(
        self, x: Tensor, u: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        y = x.erf().to(torch.int32)
        mask = u.bool().to(torch.uint64)
        z = (~u.long()).to(torch.uint64)
        return y, F.relu(x), mask, u, z
