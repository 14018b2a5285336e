# Nodes: Concat If Linear Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    c: bool []
    x: float32 [N, 3]

Outputs:
    y: float32 [N, 3]
    z: float32 [?, 3]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(3, 3, bias=False)

    def forward(self, c: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        if c:
            hidden = self.linear(x)
            y = torch.cat([hidden, x])
        else:
            hidden = -x
            y = self.linear.weight.T
        return hidden, y.clone()
