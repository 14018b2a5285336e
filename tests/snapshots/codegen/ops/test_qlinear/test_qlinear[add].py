# Nodes: Binary Dequantize Quantize QuantizedWeight
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: uint8 [2, 4, 5, 4]

Outputs:
    y: uint8 [2, 4, 5, 4]
"""

import torch
from torch import Tensor, nn


class Quantizer(nn.Module):
    """Holds a scale and a zero point. `bits` narrows the range of `dtype`."""

    def __init__(
        self,
        dtype: torch.dtype,
        scale_shape: tuple[int, ...] = (),
        bits: int | None = None,
    ) -> None:
        super().__init__()
        self.bits = bits
        self.scale = nn.Buffer(torch.ones(scale_shape))
        self.zero_point = nn.Buffer(torch.zeros(scale_shape, dtype=dtype))


def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor | int = 0) -> Tensor:
    return ((x.float() - zero_point) * scale).to(scale.dtype)


class Dequantize(Quantizer):
    def forward(self, x: Tensor) -> Tensor:
        return dequantize(x, self.scale, self.zero_point)


class QuantizedWeight(nn.Module):
    """A tensor that is stored quantized. Calling it gives the floats."""

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: torch.dtype,
        scale_shape: tuple[int, ...] = (),
    ) -> None:
        super().__init__()
        self.values = nn.Buffer(torch.zeros(shape, dtype=dtype))
        self.scale = nn.Buffer(torch.ones(scale_shape))
        self.zero_point = nn.Buffer(torch.zeros(scale_shape, dtype=torch.int32))

    def forward(self) -> Tensor:
        return dequantize(self.values, self.scale, self.zero_point)


def integer_range(dtype: torch.dtype, bits: int | None = None) -> tuple[int, int]:
    """The limits of an integer type, or of its low `bits`."""
    count = 2 ** (bits or 8 * dtype.itemsize)
    return (-count // 2, count // 2 - 1) if dtype.is_signed else (0, count - 1)


def quantize(
    x: Tensor,
    scale: Tensor | float,
    zero_point: Tensor | int,
    dtype: torch.dtype,
    bits: int | None = None,
) -> Tensor:
    steps = (x.float() / scale).round() + zero_point
    return steps.clamp(*integer_range(dtype, bits)).to(dtype)


class Quantize(Quantizer):
    def forward(self, x: Tensor) -> Tensor:
        dtype = self.zero_point.dtype
        return quantize(x, self.scale, self.zero_point, dtype, self.bits)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dequantize = Dequantize(torch.uint8)
        self.weight = QuantizedWeight(shape=(4,), dtype=torch.uint8)
        self.quantize = Quantize(torch.uint8)

    def forward(self, x: Tensor) -> Tensor:
        return self.quantize(self.dequantize(x) + self.weight())
