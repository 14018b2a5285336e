# Nodes: ArgExtremum Binary CoupledProbabilities Distance Linear PairwiseVotes Pick Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2]

Outputs:
    y: int64 [N]
    z: float32 [N, 3]
"""

import torch
from torch import Tensor, nn


def frozen(layer: nn.Module, *names: str) -> nn.Module:
    """The layer with these parameters, or all of them, as buffers that never train."""
    for name in names or dict(layer.named_parameters(recurse=False)):
        tensor = getattr(layer, name).detach()
        delattr(layer, name)
        layer.register_buffer(name, tensor)
    return layer


def pairwise_votes(scores: Tensor, classes: int) -> Tensor:
    """How many pairs each class wins. A positive score is for the first of a pair."""
    first, second = torch.triu_indices(classes, classes, 1, device=scores.device)
    winner = torch.where(scores > 0, first, second)
    votes = winner.new_zeros(scores.shape[0], classes)
    return votes.scatter_add(1, winner, torch.ones_like(winner))


def couple_probabilities(pairwise: Tensor, classes: int) -> Tensor:
    """Class probabilities from pairwise ones, by Wu, Lin and Weng's second method.

    Each row stops at libsvm's tolerance, which is coarse enough to show in the result.
    """
    first, second = torch.triu_indices(classes, classes, 1, device=pairwise.device)
    beats = pairwise.new_zeros(pairwise.shape[0], classes, classes)
    pairwise = pairwise.clamp(1e-7, 1 - 1e-7)
    beats[:, first, second], beats[:, second, first] = pairwise, 1 - pairwise
    q = torch.diag_embed(beats.square().sum(1)) - beats * beats.mT
    p = torch.full_like(q[:, 0], 1 / classes)
    unit = torch.eye(classes, dtype=p.dtype, device=p.device)

    def residual(p: Tensor) -> Tensor:
        slope = (q * p[:, None]).sum(2)
        return (p * slope).sum(1, keepdim=True) - slope

    for _ in range(100):
        is_open = residual(p).abs().amax(1) >= 0.005 / classes
        if not is_open.any():
            break
        for i in range(classes):
            step = (is_open * residual(p)[:, i] / q[:, i, i])[:, None]
            p = (p + step * unit[i]) / (1 + step)
    return p


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.normal_(torch.empty(6, 2), std=0.02))
        self.linear = frozen(nn.Linear(6, 3), "weight")
        self.table = nn.Buffer(torch.tensor([5, 6, 7]))
        self.scale = nn.Buffer(torch.tensor([-0.02, 0.51, 1.85]))
        self.bias = nn.Buffer(torch.tensor([-0.11, 0.16, -1.2]))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = torch.cdist(
            x, self.weight, compute_mode="donot_use_mm_for_euclid_dist"
        ).square()
        x = self.linear((x * -0.5).exp())
        y = self.table[pairwise_votes(x, 3).argmax(dim=1)]
        return y, couple_probabilities((x * self.scale - self.bias).sigmoid(), 3)
