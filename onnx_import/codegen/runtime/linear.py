"""Float linear layers that differ from nn.Linear in their layout or their kernel."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

HAS_MKL = torch.backends.mkl.is_available()


def fast_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """F.linear. For one token, memory serves the weight faster in four distant runs."""
    suits = HAS_MKL and x.is_cpu and type(weight) is nn.Parameter
    suits = suits and not (torch.compiler.is_exporting() or torch.jit.is_tracing())
    outputs, inputs = weight.shape
    if not suits or x.shape != (1, 1, inputs) or x.dtype != torch.float32:
        return F.linear(x, weight, bias)
    steps = outputs // math.gcd(outputs, 4)
    y = x.expand(steps, 1, -1).bmm(weight.view(-1, steps, inputs).permute(1, 2, 0))
    y = y.transpose(0, 2).contiguous().view(1, 1, outputs)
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
