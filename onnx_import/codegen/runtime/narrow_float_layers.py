"""Layers whose weights are floats of 4 or 8 bits, with a scale for each block of a row."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from onnx_import.codegen.runtime.casting import float4_from_bits, saturate_to
from onnx_import.codegen.runtime.experts import run_experts


def unpack_float4(packed: Tensor) -> Tensor:
    """Each byte holds two neighbours on the last axis, with the first in its low half."""
    packed = packed.int()
    return float4_from_bits(torch.stack([packed & 15, packed >> 4], dim=-1).flatten(-2))


def scale_blocks(matrix: Tensor, scale: Tensor, block_size: int) -> Tensor:
    columns = scale.float().repeat_interleave(block_size, dim=1)
    return matrix.float() * columns[:, : matrix.shape[1]]


class Float8Linear(nn.Module):
    """With `input_scale`, the input is rounded to 8 bits too."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        block_size: int,
        input_scale: bool = False,
    ) -> None:
        super().__init__()
        self.block_size = block_size
        shape = (out_features, in_features)
        self.weight = nn.Buffer(torch.zeros(shape, dtype=torch.float8_e4m3fn))
        self.scale = nn.Buffer(torch.ones(out_features, -(-in_features // block_size)))
        self.input_scale = nn.Buffer(torch.ones(())) if input_scale else None

    def forward(self, x: Tensor) -> Tensor:
        if self.input_scale is not None:
            codes = saturate_to(
                x.detach().float() / self.input_scale, torch.float8_e4m3fn
            )
            rounded = (codes.float() * self.input_scale).to(x.dtype)
            x = rounded + (x - x.detach())  # gradients pass the rounding
        weight = scale_blocks(self.weight, self.scale, self.block_size)
        return F.linear(x, weight.to(x.dtype))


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


class Float4ExpertLinear(nn.Module):
    """One linear layer for each expert. `packed` is [experts, in, out / 2]."""

    def __init__(
        self,
        experts: int,
        in_features: int,
        out_features: int,
        block_size: int,
        scale_type: torch.dtype,
        bias: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.block_size = block_size
        shape = (experts, in_features, out_features // 2)
        self.packed = nn.Buffer(torch.zeros(shape, dtype=torch.uint8))
        shape = (experts, out_features, in_features // block_size)
        self.scale = nn.Buffer(torch.ones(shape).to(scale_type))
        self.global_scale = nn.Buffer(torch.ones(experts))
        self.bias = nn.Parameter(torch.zeros(shape[:2], dtype=bias)) if bias else None

    def forward(self, x: Tensor, chosen: Tensor) -> Tensor:
        def matrix(expert: int) -> Tensor:
            scale = self.scale[expert].float() * self.global_scale[expert]
            codes = unpack_float4(self.packed[expert]).T
            return scale_blocks(codes, scale, self.block_size).to(x.dtype)

        y = run_experts(x, chosen, matrix, *self.scale.shape[:2])
        return y if self.bias is None else y + self.bias[chosen]
