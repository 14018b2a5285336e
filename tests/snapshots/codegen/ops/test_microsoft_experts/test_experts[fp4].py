# Nodes: Binary ChooseExperts Float4ExpertLinear Reduce Reshape Slice Swish Unsqueeze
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
        self.experts = Float4ExpertLinear(
            4,
            64,
            256,
            block_size=32,
            scale_type=torch.float8_e8m0fnu,
            bias=torch.float32,
        )
        self.experts2 = Float4ExpertLinear(
            4,
            128,
            64,
            block_size=32,
            scale_type=torch.float8_e8m0fnu,
            bias=torch.float32,
        )

    def forward(self, x: Tensor, logits: Tensor) -> Tensor:
        shares, chosen = choose_experts(logits.reshape(2, 3, 4), k=2, normalize=False)
        x = self.experts(x.unsqueeze(-2), chosen)
        x = self.experts2(F.silu(x[..., ::2]) * x[..., 1::2], chosen)
        return (x * shares.unsqueeze(-1)).sum(dim=-2)
