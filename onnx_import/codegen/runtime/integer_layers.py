"""Layers with 8-bit weights.

Where oneDNN's kernel does not apply, they sum in floats: that is exact for whole numbers
up to 2**24 in float32, and torch's other integer products are up to 30 times slower.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from onnx_import.codegen.runtime.int8_conv_kernel import convolve_image
from onnx_import.codegen.runtime.int8_kernel import (
    dynamic_int8_linear,
    dynamic_linear,
    int8_linear,
)
from onnx_import.codegen.runtime.kernels import is_cpu_inference
from onnx_import.codegen.runtime.quantizing import (
    dynamic_steps,
    integer_range,
)


def convolve(x: Tensor, weight: Tensor, **settings: Any) -> Tensor:
    return (F.conv1d, F.conv2d, F.conv3d)[weight.ndim - 3](x, weight, **settings)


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


class WeightOnlyLinear(Int8Linear):
    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, dequantized_weight(self), self.bias)


class DynamicQuantizedLinear(Int8Linear):
    """A linear layer that rounds its input to 8 bits on every call."""

    def forward(self, x: Tensor) -> Tensor:
        weights = self.weight, self.weight_zero_point, self.weight_scale, self.bias
        if is_cpu_inference(x) and self.weight_scale.dtype == x.dtype:
            return dynamic_int8_linear(x, *weights)
        return dynamic_linear(x, *weights)


def dequantized_weight(layer: Int8Layer) -> Tensor:
    scale = layer.weight_scale.view(-1, *[1] * (layer.weight.ndim - 1))
    return layer.weight_steps(scale.dtype).mul_(scale)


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


class WeightOnlyConv(Int8Conv):
    def forward(self, x: Tensor) -> Tensor:
        return convolve(x, dequantized_weight(self), bias=self.bias, **self.settings)


class FastWeightOnlyConv(WeightOnlyConv):
    def forward(self, x: Tensor) -> Tensor:
        if is_cpu_inference(x) and self.weight_scale.dtype == x.dtype:
            return convolve_image(x, self, self.weight_scale, self.bias)
        return super().forward(x)


class DynamicQuantizedConv(Int8Conv):
    """A convolution that rounds its input to 8 bits on every call."""

    def forward(self, x: Tensor) -> Tensor:
        steps, scale = dynamic_steps(x)
        y = convolve(steps, self.weight_steps(), **self.settings).movedim(1, -1)
        y = y * (scale * self.weight_scale)
        return (y if self.bias is None else y + self.bias).movedim(-1, 1).to(x.dtype)


class WholeBiasConv(Int8Conv):
    """Rounds its input to 8 bits on every call, and its bias down to the sums' steps."""

    def forward(self, x: Tensor) -> Tensor:
        steps, scale = dynamic_steps(x)
        scale = scale * self.weight_scale
        assert self.bias is not None
        bias = self.bias / scale
        bias = bias.floor() + (bias - bias.detach())  # with the gradient of no rounding
        y = convolve(steps, self.weight_steps(), **self.settings).movedim(1, -1)
        return ((y + bias) * scale).movedim(-1, 1).to(x.dtype)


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


class QuantizedLinear(StaticInt8Layer):
    def __init__(
        self,
        in_features: int,
        out_features: int,
        dtype: torch.dtype,
        bias: bool = True,
        digit_bits: int = 8,
    ) -> None:
        super().__init__((out_features, in_features), dtype, bias, digit_bits)

    def multiply(self, steps: Tensor) -> Tensor:
        if is_cpu_inference(steps):
            return int8_linear(steps, self.weight, self.weight_zero_point)
        return F.linear(steps, self.weight_steps())

    def forward(self, x: Tensor) -> Tensor:
        return self.requantize(self.sums(x))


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
        # Some of torch's algorithms are not exact on whole numbers.
        return convolve(steps, self.weight_steps(), **self.settings).round_()

    def forward(self, x: Tensor) -> Tensor:
        return self.requantize(self.sums(x).movedim(1, -1)).movedim(-1, 1)


class FastQuantizedConv(QuantizedConv):
    def multiply(self, steps: Tensor) -> Tensor:
        if is_cpu_inference(steps):
            ones = steps.new_ones(len(self.weight))
            return convolve_image(steps, self, ones, None).round_()
        return super().multiply(steps)
