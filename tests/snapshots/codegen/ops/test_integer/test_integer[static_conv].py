# Nodes: StaticLayer
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: uint8 [2, 4, 7, 7]

Outputs:
    y: uint8 [2, 4, 3, 7]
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


def integer_range(dtype: torch.dtype, bits: int | None = None) -> tuple[int, int]:
    """The limits of an integer type, or of its low `bits`."""
    count = 2 ** (bits or 8 * dtype.itemsize)
    return (-count // 2, count // 2 - 1) if dtype.is_signed else (0, count - 1)


class StaticInt8Layer(Int8Layer):
    """Integers in and out.

    Where float32 would round a sum, the input goes through `digit_bits` bits at a time.
    """

    def __init__(
        self, shape: tuple[int, ...], dtype: torch.dtype, bias: bool, digit_bits: int
    ) -> None:
        super().__init__(*shape)
        self.digit_bits = digit_bits
        self.bias = (
            nn.Buffer(torch.zeros(shape[0], dtype=torch.int32)) if bias else None
        )
        self.input_scale = nn.Buffer(torch.ones(()))
        self.input_zero_point = nn.Buffer(torch.zeros((), dtype=torch.int32))
        self.output_scale = nn.Buffer(torch.ones(()))
        self.output_zero_point = nn.Buffer(torch.zeros((), dtype=dtype))

    def multiply(self, steps: Tensor) -> Tensor:
        raise NotImplementedError

    def sums(self, x: Tensor) -> Tensor:
        steps = x.float().sub_(self.input_zero_point)
        if self.digit_bits == 8:
            return self.multiply(steps)
        places = [2**bit for bit in range(0, 8, self.digit_bits)]
        digits = (steps.div(p).trunc_().fmod_(2**self.digit_bits) for p in places)
        parts = (self.multiply(d).int().mul_(p) for d, p in zip(digits, places))
        return sum(parts, next(parts))

    def requantize(self, sums: Tensor) -> Tensor:
        """The output channels are the last axis."""
        if self.bias is not None:
            sums = sums.int().add_(self.bias)
        scale = self.input_scale * self.weight_scale / self.output_scale
        steps = sums.float().mul_(scale.float()).round_().add_(self.output_zero_point)
        dtype = self.output_zero_point.dtype
        return steps.clamp_(*integer_range(dtype)).to(dtype)


def convolve(x: Tensor, weight: Tensor, **settings: Any) -> Tensor:
    return (F.conv1d, F.conv2d, F.conv3d)[weight.ndim - 3](x, weight, **settings)


class QuantizedConv(StaticInt8Layer):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: tuple[int, ...],
        dtype: torch.dtype,
        bias: bool = True,
        digit_bits: int = 8,
        **settings: Any,
    ) -> None:
        shape = (out_channels, in_channels // settings.get("groups", 1), *kernel_size)
        super().__init__(shape, dtype, bias, digit_bits)
        self.settings = settings

    def multiply(self, steps: Tensor) -> Tensor:
        # Some of torch's convolution algorithms are not exact on whole numbers.
        return convolve(steps, self.weight_steps(), **self.settings).round_()

    def forward(self, x: Tensor) -> Tensor:
        return self.requantize(self.sums(x).movedim(1, -1)).movedim(-1, 1)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = QuantizedConv(
            4, 4, kernel_size=(3, 3), dtype=torch.uint8, stride=(2, 1), groups=2
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(F.pad(x, (1, 1, 0, 1), value=121))
