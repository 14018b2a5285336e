# Nodes: Binary Cast
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: int64 [N, 2]

Outputs:
    y: float32 [N, 2]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bias = nn.Buffer(torch.tensor([1.0, 2.0]))
        self.scale = nn.Buffer(torch.tensor([0.5, 3.0]))

    def forward(self, x: Tensor) -> Tensor:
        return (x.float() - self.bias) * self.scale
