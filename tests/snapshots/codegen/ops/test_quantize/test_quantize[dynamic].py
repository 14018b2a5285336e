# Nodes: DynamicQuantize
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N]

Outputs:
    y: uint8 [N]
    s: float32 []
    z: uint8 []
"""

import torch
from torch import Tensor, nn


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


def uint8_parameters(x: Tensor) -> tuple[Tensor, Tensor]:
    """The scale and zero point that map the range of `x`, and zero, onto 0 to 255."""
    x = x.detach() if x.numel() else x.new_zeros(1)
    low, high = x.min().float().clamp(max=0), x.max().float().clamp(min=0)
    scale = torch.where(high == low, 1, (high - low) / 255)
    return scale, (-low / scale).round()


def quantize_dynamically(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`x` as uint8, with its scale and zero point."""
    scale, zero_point = uint8_parameters(x)
    codes = quantize(x, scale, zero_point, torch.uint8)
    return codes, scale.to(x.dtype), zero_point.to(torch.uint8)


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        codes, scale, zero_point = quantize_dynamically(x)
        return codes, scale, zero_point
