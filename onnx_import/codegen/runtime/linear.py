"""Float linear layers that differ from nn.Linear in their layout or their kernel."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

HAS_MKL = torch.backends.mkl.is_available()


def fast_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """F.linear. For one row, memory serves the weight faster as four distant streams."""
    suits = HAS_MKL and x.is_cpu and type(weight) is nn.Parameter
    suits = suits and not (torch.compiler.is_exporting() or torch.jit.is_tracing())
    if not suits or x.dtype != torch.float32 or x.numel() != x.shape[-1]:
        return F.linear(x, weight, bias)
    fours = weight.unflatten(0, (math.gcd(len(weight), 4), -1)).permute(1, 2, 0)
    y = x.reshape(1, -1).expand(len(fours), 1, -1).bmm(fours)
    y = y.permute(2, 1, 0).reshape(*x.shape[:-1], -1)
    return y if bias is None else y + bias.type_as(y)


class FastLinear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return fast_linear(x, self.weight, self.bias)


class TransposedLinear(nn.Module):
    """Like nn.Linear, with the weight as [in, out], as the original checkpoint has it."""

    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        super().__init__()
        weight = torch.empty(in_features, out_features)
        self.weight = nn.Parameter(nn.init.normal_(weight, std=0.02))
        self.bias = nn.Parameter(torch.zeros(out_features)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight.T, self.bias)
