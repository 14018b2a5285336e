"""uint64 arithmetic, which torch lacks, on the same bits as int64."""

import torch
from torch import Tensor


def divide_uint64(a: Tensor, b: Tensor) -> Tensor:
    """`a // b`. Halving `a` makes it fit in int64, and costs at most 1 in the result."""
    a, b, top_bit = a.long(), b.long(), -(2**63)
    half = a >> 1 & ~top_bit
    quotient = torch.where(b < 0, 0, half // b << 1)
    is_short = (a - quotient * b) ^ top_bit >= b ^ top_bit
    return (quotient + is_short).to(torch.uint64)


def remainder_uint64(a: Tensor, b: Tensor) -> Tensor:
    return (a.long() - divide_uint64(a, b).long() * b.long()).to(torch.uint64)


def shift_right_uint64(x: Tensor, count: Tensor) -> Tensor:
    """Shift in zeros, where int64 would repeat its sign."""
    x, count = x.long(), count.long()
    shifted = (x >> 1 & 2**63 - 1) >> count - 1
    return torch.where(count == 0, x, shifted).to(torch.uint64)
