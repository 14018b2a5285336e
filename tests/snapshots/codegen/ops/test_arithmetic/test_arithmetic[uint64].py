# Nodes: Binary Cast
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: uint64 [2]
    b: uint64 [2]

Outputs:
    y: uint64 [2]
    z: uint64 [2]
"""

import torch
from torch import Tensor, nn


def divide_uint64(a: Tensor, b: Tensor) -> Tensor:
    """`a // b`. Halving `a` makes it fit in int64, and costs at most 1 in the result."""
    a, b, top_bit = a.long(), b.long(), -(2**63)
    half = a >> 1 & ~top_bit
    quotient = torch.where(b < 0, 0, half // b << 1)
    is_short = (a - quotient * b) ^ top_bit >= b ^ top_bit
    return (quotient + is_short).to(torch.uint64)


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
        x = a.long() ^ -9223372036854775808
        x = torch.maximum(x, b.long() ^ -9223372036854775808)
        return (x ^ -9223372036854775808).to(torch.uint64), divide_uint64(a, b)
