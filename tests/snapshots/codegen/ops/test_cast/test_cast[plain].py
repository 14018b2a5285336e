# Nodes: Cast
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N]
    n: int32 [N]

Outputs:
    a: int64 [N]
    b: float32 [N]
    c: uint8 [N]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, n: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return x.long(), n.to(x.dtype), n.to(torch.uint8)
