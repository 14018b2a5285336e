# Nodes: Binary
"""PyTorch version of an ONNX model (opset 8).

Inputs:
    x: float32 [N, 3, H, 7]

Outputs:
    y: float32 [N, 3, H, 7]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bias = nn.Buffer(torch.tensor([0.5, -0.25, 1.0]).reshape(3, 1, 1))

    def forward(self, x: Tensor) -> Tensor:
        return 0.125 * x + self.bias
