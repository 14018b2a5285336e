# Nodes: Linear Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4]

Outputs:
    y: float32 [N, 2]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Inner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(4, 3, bias=False)
        self.second = nn.Linear(3, 2, bias=False)


class Model(nn.Module):
    """[batch, 4] -> [batch, 2]"""

    def __init__(self) -> None:
        super().__init__()
        self.inner = Inner()

    def forward(self, x: Tensor) -> Tensor:
        x = F.relu(self.inner.first(x))
        return self.inner.second(x)
