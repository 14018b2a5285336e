# Nodes: Dequantize Quantize Spread
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 5]

Outputs:
    y: float32 [2, 5]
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


def spread(values: Tensor, x: Tensor, dim: int, block_size: int = 0) -> Tensor:
    """Make values for each index of an axis, or for each block, broadcast with `x`."""
    if block_size and values.numel() > 1:
        return values.repeat_interleave(block_size, dim).narrow(dim, 0, x.shape[dim])
    if values.numel() == 1:
        return values.reshape(())
    return values.reshape(-1, *[1] * (x.ndim - 1 - dim % x.ndim))


def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor | int = 0) -> Tensor:
    return ((x.float() - zero_point) * scale).to(scale.dtype)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.values = nn.Buffer(
            torch.tensor(
                [
                    [0.013556101, 0.012268601, 0.018625675],
                    [0.014739456, 0.014854228, 0.017451126],
                ]
            )
        )

    def forward(self, x: Tensor) -> Tensor:
        x = quantize(x, spread(self.values, x, 1, block_size=2), 0, torch.int16)
        return dequantize(x, spread(self.values, x, 1, block_size=2))
