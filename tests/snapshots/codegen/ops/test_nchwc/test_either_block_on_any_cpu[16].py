# Nodes: Conv Unary
"""PyTorch version of an ONNX model (opset 17).

Inputs:
    x: float32 [N, 32, 4, 4]

Outputs:
    y: float32 [N, 32, 2, 3]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(32, 32, kernel_size=(3, 2), bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv(x))
