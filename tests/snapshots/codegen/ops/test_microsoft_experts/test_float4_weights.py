# Nodes: Float4Linear
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float16 [3, 32]

Outputs:
    y: float16 [3, 5]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def scale_blocks(matrix: Tensor, scale: Tensor, block_size: int) -> Tensor:
    columns = scale.float().repeat_interleave(block_size, dim=1)
    return matrix.float() * columns[:, : matrix.shape[1]]


def float4_from_bits(bits: Tensor) -> Tensor:
    """Read the low 4 bits as a sign, 2 bits of exponent and 1 of mantissa."""
    exponent, mantissa = (bits >> 1 & 3).float(), (bits & 1) / 2
    size = torch.where(exponent > 0, (1 + mantissa) * 2 ** (exponent - 1), mantissa)
    return torch.where(bits & 8 > 0, -size, size)


def unpack_float4(packed: Tensor) -> Tensor:
    """Each byte holds two neighbours on the last axis, with the first in its low half."""
    packed = packed.int()
    return float4_from_bits(torch.stack([packed & 15, packed >> 4], dim=-1).flatten(-2))


class Float4Linear(nn.Module):
    """`scale` holds the bytes of 8-bit floats."""

    def __init__(self, in_features: int, out_features: int, block_size: int) -> None:
        super().__init__()
        self.block_size, blocks = block_size, -(-in_features // block_size)
        shape = (out_features, in_features // 2)
        self.packed = nn.Buffer(torch.zeros(shape, dtype=torch.uint8))
        self.scale = nn.Buffer(torch.zeros(out_features, blocks, dtype=torch.uint8))
        self.global_scale = nn.Buffer(torch.ones(()))

    def forward(self, x: Tensor) -> Tensor:
        scale = self.scale.view(torch.float8_e4m3fn).float() * self.global_scale
        weight = scale_blocks(unpack_float4(self.packed), scale, self.block_size)
        return F.linear(x, weight.to(x.dtype))


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = Float4Linear(32, 5, block_size=16)

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x)
