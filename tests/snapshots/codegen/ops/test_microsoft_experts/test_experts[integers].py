# Nodes: Binary ChooseExperts PackedExpertLinear Reduce Reshape Slice Swish Unsqueeze
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 3, 64]
    logits: float32 [6, 4]

Outputs:
    y: float32 [2, 3, 64]
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class PackedMatrix(nn.Module):
    """A matrix of few bits an element, with a scale for each block of a row.

    The lowest bits of a row's bytes hold its first columns, the next bits the next ones,
    which unpacks faster than neighbours in one byte. Without a type for its zero points,
    zero is the middle of the range.
    """

    def __init__(
        self,
        rows: int,
        columns: int,
        bits: int,
        block_size: int,
        zero_point: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.columns, self.bits, self.block_size = columns, bits, block_size
        shape = (rows, -(-columns // block_size), 1)
        width = -(-shape[1] * block_size * bits // 8)
        self.packed = nn.Buffer(torch.zeros(rows, width, dtype=torch.uint8))
        self.scale = nn.Buffer(torch.ones(shape))
        self.zero_point = (
            nn.Buffer(torch.zeros(shape, dtype=zero_point)) if zero_point else None
        )

    def codes(self, rows: Tensor | slice) -> Tensor:
        """The integers of these rows, in blocks."""
        codes, mask = self.packed[rows], 2**self.bits - 1
        lows = range(0, 8, self.bits)
        if torch.compiler.is_compiling():  # there bytes are slow, and export as signed
            codes = torch.cat([(codes.int() >> low & mask).float() for low in lows], -1)
        elif self.bits < 8:
            inner = [codes >> low & mask for low in lows[1:-1]]
            codes = torch.cat([codes & mask, *inner, codes >> lows[-1]], -1)
        blocks = (self.scale.shape[1], self.block_size)
        return codes[..., : blocks[0] * blocks[1]].unflatten(-1, blocks)

    def dequantize(self, rows: Tensor | slice = slice(None)) -> Tensor:
        middle = 2 ** (self.bits - 1)
        zero = middle if self.zero_point is None else self.zero_point[rows]
        blocks = self.codes(rows).to(self.scale.dtype).sub_(zero).mul_(self.scale[rows])
        return blocks.flatten(-2)[..., : self.columns]


def run_experts(
    x: Tensor, chosen: Tensor, matrix: Callable[[int], Tensor], count: int, width: int
) -> Tensor:
    """Multiply [..., k or 1, features] by the matrices of the `chosen` [..., k] experts."""
    x, y = x.expand(*chosen.shape, -1), x.new_zeros(*chosen.shape, width)
    if x.is_meta:
        return y
    # A compiled graph cannot skip the experts that no token chose.
    used = range(count) if torch.compiler.is_compiling() else chosen.unique().tolist()
    for expert in used:
        places = torch.where(chosen == expert)
        y[places] = F.linear(x[places], matrix(expert)).to(y.dtype)
    return y


class PackedExpertLinear(PackedMatrix):
    """One linear layer for each expert. Their matrices lie one below the other."""

    def __init__(
        self,
        experts: int,
        in_features: int,
        out_features: int,
        bits: int,
        block_size: int,
        zero_point: torch.dtype | None = None,
        bias: bool = True,
    ) -> None:
        rows = experts * out_features
        super().__init__(rows, in_features, bits, block_size, zero_point)
        self.experts, self.out_features = experts, out_features
        self.bias = nn.Parameter(torch.zeros(experts, out_features)) if bias else None

    def matrix(self, expert: int) -> Tensor:
        start = expert * self.out_features
        return self.dequantize(slice(start, start + self.out_features))

    def forward(self, x: Tensor, chosen: Tensor) -> Tensor:
        y = run_experts(x, chosen, self.matrix, self.experts, self.out_features)
        return y if self.bias is None else y + self.bias[chosen]


def choose_experts(
    logits: Tensor, k: int, normalize: bool = True
) -> tuple[Tensor, Tensor]:
    """The shares and numbers of each token's `k` best experts. Of equals the last wins."""
    best, chosen = (x[..., -k:] for x in logits.sort(stable=True))
    shares = best.softmax(-1) if normalize else logits.softmax(-1).gather(-1, chosen)
    return shares, chosen


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.experts = PackedExpertLinear(4, 64, 256, bits=4, block_size=32)
        self.experts2 = PackedExpertLinear(4, 128, 64, bits=4, block_size=32)

    def forward(self, x: Tensor, logits: Tensor) -> Tensor:
        shares, chosen = choose_experts(logits.reshape(2, 3, 4), k=2)
        x = self.experts(x.unsqueeze(-2), chosen)
        x = self.experts2(F.silu(x[..., ::2]) * x[..., 1::2], chosen)
        return (x * shares.unsqueeze(-1)).sum(dim=-2)
