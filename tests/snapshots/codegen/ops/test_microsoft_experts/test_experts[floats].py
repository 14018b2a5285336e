# Nodes: Binary ChooseExperts Clip ExpertLinear Reduce Reshape Slice Swish Unsqueeze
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
        self.experts = ExpertLinear(4, 64, 256)
        self.experts2 = ExpertLinear(4, 128, 64)

    def forward(self, x: Tensor, logits: Tensor) -> Tensor:
        shares, chosen = choose_experts(logits.reshape(2, 3, 4), k=2)
        x = self.experts(x.unsqueeze(-2), chosen)
        y = x[..., ::2].clamp(max=7.0)
        y = y * torch.sigmoid(1.702 * y)
        x = self.experts2(y * (x[..., 1::2].clamp(-7.0, 7.0) + 1.0), chosen)
        return (x * shares.unsqueeze(-1)).sum(dim=-2)
