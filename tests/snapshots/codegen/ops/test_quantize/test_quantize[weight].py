# Nodes: WeightOnlyLayer
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3, 5]

Outputs:
    y: float32 [N, 4, 4]
"""

from typing import Any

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


class Int8Conv(Int8Layer):
    """`settings` are the keywords of F.conv2d."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: tuple[int, ...],
        bias: bool = True,
        **settings: Any,
    ) -> None:
        group_size = in_channels // settings.get("groups", 1)
        super().__init__(out_channels, group_size, *kernel_size)
        self.settings = settings
        self.bias = nn.Parameter(torch.zeros(out_channels)) if bias else None


def convolve(x: Tensor, weight: Tensor, **settings: Any) -> Tensor:
    return (F.conv1d, F.conv2d, F.conv3d)[weight.ndim - 3](x, weight, **settings)


def dequantized_weight(layer: Int8Layer) -> Tensor:
    scale = layer.weight_scale.view(-1, *[1] * (layer.weight.ndim - 1))
    return layer.weight_steps(scale.dtype).mul_(scale)


class WeightOnlyConv(Int8Conv):
    def forward(self, x: Tensor) -> Tensor:
        return convolve(x, dequantized_weight(self), bias=self.bias, **self.settings)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = WeightOnlyConv(3, 4, kernel_size=(2,), bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x)
