# Nodes: Flatten GroupRouter Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [B, T, 12]

Outputs:
    y: float32 [B*T, 12]
"""

import torch
from torch import Tensor, nn


def is_among_best(scores: Tensor, count: int) -> Tensor:
    """Along the last axis. Of equal scores, the first wins."""
    best = scores.argsort(dim=-1, descending=True, stable=True)[..., :count]
    return torch.zeros_like(scores, dtype=torch.bool).scatter(-1, best, True)


def route_by_groups(
    scores: Tensor,
    bias: Tensor,
    top_k: int,
    groups: int,
    top_groups: int,
    top_in_group: int = 2,
    fill: float = -10000.0,
) -> Tensor:
    """The log scores of the best experts in the best groups, and `fill` for the rest."""
    biased = (scores + bias).unflatten(1, (groups, -1))
    group_scores = biased.topk(min(top_in_group, biased.shape[2])).values.sum(dim=2)
    is_open = is_among_best(group_scores, top_groups)[..., None]
    is_chosen = is_among_best(biased.where(is_open, -torch.inf).flatten(1), top_k)
    return scores.clamp(min=1e-20).log().where(is_chosen, fill)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(12))

    def forward(self, x: Tensor) -> Tensor:
        x = x.flatten(0, 1).sigmoid()
        return route_by_groups(x, self.bias, top_k=3, groups=4, top_groups=2)
