# Nodes: Binary LayerNorm Linear Unary
"""PyTorch version of an ONNX model (pytorch, opset 18).

Inputs:
    x: float32 [batch, length, 16]

Outputs:
    output: float32 [batch, length, 16]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class TransposedLinear(nn.Module):
    """Like nn.Linear, with the weight as [in, out], as the original checkpoint has it."""

    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        super().__init__()
        weight = torch.empty(in_features, out_features)
        self.weight = nn.Parameter(nn.init.normal_(weight, std=0.02))
        self.bias = nn.Parameter(torch.zeros(out_features)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight.T, self.bias)


class Norm(nn.Module):
    """[batch, length, 16] -> [batch, length, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.gamma = nn.Parameter(torch.ones(16))
        self.beta = nn.Parameter(torch.zeros(16))

    def forward(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, (16,), weight=self.gamma, bias=self.beta)


class SharedBlock(nn.Module):
    """[batch, length, 16] -> [batch, length, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.norm = Norm()
        self.c_fc = TransposedLinear(16, 24)
        self.out = nn.Linear(24, 16)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.c_fc(self.norm(x)).tanh()
        return x + self.out(hidden)


class Model(nn.Module):
    """[batch, length, 16] -> [batch, length, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.block = SharedBlock()

    def forward(self, x: Tensor) -> Tensor:
        for _ in range(3):
            x = self.block(x)
        return x
