# Nodes: IntegerConv
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: uint8 [N, 2, 5, 5]

Outputs:
    y: int32 [N, 4, 5, 6]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Buffer(torch.tensor([
            26, 45, 253, 197, 217, 172, 74, 106, 25, 230, 143, 225, 121, 115, 98, 200,
            161, 233, 59, 9, 84, 81, 158, 52, 50, 238, 123, 161, 120, 11, 28, 104
        ], dtype=torch.uint8).reshape(4, 2, 2, 2))  # fmt: skip

    def forward(self, x: Tensor) -> Tensor:
        x = x.double() - 9
        weight = self.weight.double() - 9
        return F.conv2d(F.pad(x, (0, 2, 1, 0)), weight).round().int()
