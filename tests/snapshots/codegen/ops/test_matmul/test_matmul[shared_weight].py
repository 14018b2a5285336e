# Nodes: Linear
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4]

Outputs:
    y: float32 [N, 4]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(4, 3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(self.linear(x), self.linear.weight.T)
