"""The 4-bit formats of bitsandbytes, in which each code stands for one of 16 levels."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

FP4_LEVELS = [s * x / 12 for s in (1, -1) for x in (0, 0.0625, 8, 12, 4, 6, 2, 3)]
NF4_LEVELS = [
    -1.0,
    -0.6961928,
    -0.52507305,
    -0.3949175,
    -0.28444138,
    -0.18477343,
    -0.091050036,
    0.0,
    0.0795803,
    0.1609302,
    0.2461123,
    0.33791524,
    0.44070983,
    0.562617,
    0.72295684,
    1.0,
]


def dequantize_bnb4(
    packed: Tensor,
    absmax: Tensor,
    shape: tuple[int, int],
    block_size: int,
    levels: Sequence[float],
) -> Tensor:
    """A matrix from two codes a byte, high bits first, and a scale for each block."""
    packed = packed.int()
    codes = torch.stack([packed >> 4, packed & 15], dim=1).flatten()
    codes = F.pad(codes, (0, absmax.shape[0] * block_size - codes.shape[0]))
    blocks = absmax.new_tensor(levels)[codes].view(-1, block_size)
    return (blocks * absmax[:, None]).flatten()[: shape[0] * shape[1]].view(shape)


class Bnb4Linear(nn.Module):
    def __init__(
        self,
        in_features: int,
        out_features: int,
        block_size: int,
        levels: Sequence[float],
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.shape = (out_features, in_features)
        self.block_size, self.levels = block_size, levels
        count = out_features * in_features
        self.packed = nn.Buffer(torch.zeros(-(-count // 2), dtype=torch.uint8))
        self.absmax = nn.Buffer(torch.ones(-(-count // block_size)))
        self.bias = nn.Parameter(torch.zeros(out_features)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        weight = dequantize_bnb4(
            self.packed, self.absmax, self.shape, self.block_size, self.levels
        )
        return F.linear(x, weight, self.bias)
