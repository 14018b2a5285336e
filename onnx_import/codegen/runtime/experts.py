"""Mixtures of experts: each token goes through the few that it has chosen."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from onnx_import.codegen.runtime.packed_layers import PackedMatrix


def choose_experts(
    logits: Tensor, k: int, normalize: bool = True
) -> tuple[Tensor, Tensor]:
    """The shares and numbers of each token's `k` best experts. Of equals the last wins."""
    best, chosen = (x[..., -k:] for x in logits.sort(stable=True))
    shares = best.softmax(-1) if normalize else logits.softmax(-1).gather(-1, chosen)
    return shares, chosen


def sparse_mixer(logits: Tensor, jitter: float = 0.01) -> tuple[Tensor, Tensor]:
    """Two experts, each with its share among the remaining ones that are close to it."""
    shares, chosen, remaining = [], [], logits
    for _ in range(2):
        best, index = remaining.max(-1, keepdim=True)
        is_far = best - logits > 2 * jitter * logits.abs().maximum(best)
        close = remaining.masked_fill(is_far, -torch.inf)
        shares.append(close.softmax(-1).gather(-1, index))
        chosen.append(index)
        remaining = remaining.scatter(-1, index, -torch.inf)
    return torch.cat(shares, -1), torch.cat(chosen, -1)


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


def expert_linear(
    x: Tensor, chosen: Tensor, weight: Tensor, bias: Tensor | None = None
) -> Tensor:
    matrices = weight.unbind()  # its backward pass fills one tensor, not one for each
    y = run_experts(x, chosen, lambda expert: matrices[expert], *weight.shape[:2])
    return y if bias is None else y + bias[chosen]


class ExpertLinear(nn.Module):
    """One linear layer for each expert."""

    def __init__(
        self, experts: int, in_features: int, out_features: int, bias: bool = True
    ) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(experts, out_features, in_features))
        self.bias = nn.Parameter(torch.zeros(experts, out_features)) if bias else None
        nn.init.uniform_(self.weight, -(in_features**-0.5), in_features**-0.5)

    def forward(self, x: Tensor, chosen: Tensor) -> Tensor:
        return expert_linear(x, chosen, self.weight, self.bias)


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
