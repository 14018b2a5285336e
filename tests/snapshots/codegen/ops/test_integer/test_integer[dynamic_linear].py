# Nodes: DynamicLayer
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 7]

Outputs:
    y: float32 [N, 4]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Int8Layer(nn.Module):
    """An int8 weight with a scale and a zero point for each output channel."""

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.weight = nn.Buffer(torch.zeros(shape, dtype=torch.int8))
        self.weight_scale = nn.Buffer(torch.ones(shape[0]))
        self.weight_zero_point = nn.Buffer(torch.zeros(shape[0], dtype=torch.int8))

    def weight_steps(self, dtype: torch.dtype = torch.float32) -> Tensor:
        """Whole numbers as floats, which torch multiplies much faster than integers."""
        steps = self.weight.to(dtype).flatten(1)
        return steps.sub_(self.weight_zero_point[:, None]).view(self.weight.shape)


class Int8Linear(Int8Layer):
    def __init__(self, in_features: int, out_features: int, bias: bool = True) -> None:
        super().__init__(out_features, in_features)
        self.bias = nn.Parameter(torch.zeros(out_features)) if bias else None


def round_through(x: Tensor) -> Tensor:
    """Round a temporary tensor. Gradients pass as if nothing had happened."""
    return x.round() + (x - x.detach()) if x.requires_grad else x.round_()


def uint8_parameters(x: Tensor) -> tuple[Tensor, Tensor]:
    """The scale and zero point that map the range of `x`, and zero, onto 0 to 255."""
    x = x.detach() if x.numel() else x.new_zeros(1)
    low, high = x.min().float().clamp(max=0), x.max().float().clamp(min=0)
    scale = torch.where(high == low, 1, (high - low) / 255)
    return scale, (-low / scale).round()


def dynamic_steps(x: Tensor) -> tuple[Tensor, Tensor]:
    """`x` in whole steps from zero, of which its range has 255, and the step's size."""
    scale, zero_point = uint8_parameters(x)
    steps = (x.float() / scale).clamp_max_(255 - zero_point)
    return round_through(steps), scale


class DynamicQuantizedLinear(Int8Linear):
    """A linear layer that rounds its input to 8 bits on every call."""

    def forward(self, x: Tensor) -> Tensor:
        steps, scale = dynamic_steps(x)
        y = F.linear(steps, self.weight_steps()).mul_(scale * self.weight_scale)
        return (y if self.bias is None else y.add_(self.bias)).to(x.dtype)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = DynamicQuantizedLinear(7, 4)

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x)
