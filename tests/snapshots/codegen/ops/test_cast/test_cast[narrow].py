# Nodes: Cast
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [6]

Outputs:
    a: float32 [6]
    b: int32 [6]
"""

import torch
from torch import Tensor, nn


def saturate_to(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Convert to a float8 type; what is too large becomes its largest number."""
    largest = torch.finfo(dtype).max
    return x.float().clamp(-largest, largest).to(dtype)


def wrap_to_bits(x: Tensor, bits: int, signed: bool) -> Tensor:
    """Keep the low bits of each integer, in int8 or uint8.

    A float is rounded, and gives 0 if it is out of range.
    """
    lowest = -(2 ** (bits - 1)) if signed else 0
    if x.is_floating_point():
        x = x if x.dtype.itemsize > 4 else x.float()
        x = x.trunc() + (2 * x.frac()).trunc()  # halves round away from zero
        x = x.where((x >= lowest) & (x < lowest + 2**bits), 0)
    wrapped = (x.long() - lowest) % 2**bits + lowest
    return wrapped.to(torch.int8 if signed else torch.uint8)


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        y = saturate_to(x, torch.float8_e4m3fn).to(x.dtype)
        return y, wrap_to_bits(x, 4, signed=True).int()
