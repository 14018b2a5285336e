# Nodes: PackedMatrix Transpose
"""PyTorch version of an ONNX model (opset 21).

Outputs:
    y: float32 [3, 5]
"""

import torch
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


class PackedWeight(PackedMatrix):
    def forward(self) -> Tensor:
        return self.dequantize()


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = PackedWeight(5, 3, bits=4, block_size=3)

    def forward(self) -> Tensor:
        return self.weight().T
