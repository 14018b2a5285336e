# Nodes: Bnb4Matrix Linear
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [M, 5]

Outputs:
    y: float32 [M, 24]
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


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


FP4_LEVELS = [s * x / 12 for s in (1, -1) for x in (0, 0.0625, 8, 12, 4, 6, 2, 3)]


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.packed = nn.Buffer(torch.tensor([
            0, 37, 74, 111, 148, 185, 222, 3, 40, 77, 114, 151, 188, 225, 6, 43, 80,
            117, 154, 191, 228, 9, 46, 83, 120, 157, 194, 231, 12, 49, 86, 123, 160,
            197, 234, 15, 52, 89, 126, 163, 200, 237, 18, 55, 92, 129, 166, 203, 240,
            21, 58, 95, 132, 169, 206, 243, 24, 61, 98, 135
        ], dtype=torch.uint8))  # fmt: skip
        self.absmax = nn.Buffer(
            torch.tensor(
                [
                    0.014169346,
                    0.015996516,
                    0.013924623,
                    0.016394015,
                    0.0112803,
                    0.018671075,
                    0.014881908,
                    0.012016057,
                ]
            )
        )

    def forward(self, x: Tensor) -> Tensor:
        y = dequantize_bnb4(
            self.packed, self.absmax, shape=(5, 24), block_size=16, levels=FP4_LEVELS
        )
        return x @ y
