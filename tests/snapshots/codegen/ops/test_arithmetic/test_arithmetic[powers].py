# Nodes: Binary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [4]
    n: int32 [4]

Outputs:
    a: float32 [4]
    b: float32 [4]
    c: float32 [4]
    d: int32 [4]
    e: int32 [4]
"""

import torch
from torch import Tensor, nn


def whole_power(x: Tensor, exponent: Tensor) -> Tensor:
    """Floats to integer powers. Past 2**24, float32 would lose which ones are odd."""
    odd = exponent.fmod(2)
    return x.pow((exponent - odd).float()) * x.pow(odd.float())


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.constant = nn.Buffer(torch.tensor(-3, dtype=torch.int32))

    def forward(
        self, x: Tensor, n: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        y = x.pow(2)
        z = torch.pow(2.0, x)
        x2 = whole_power(x, n).to(x.dtype)
        x = torch.pow(n.double(), x.double()).to(torch.int32)
        x3 = torch.pow(n, self.constant)
        return y, z, x2, x, x3
