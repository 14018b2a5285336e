# Nodes: Gather Rotary Unsqueeze
"""PyTorch version of an ONNX model (opset 23).

Inputs:
    x: float32 [2, 2, 3, 8]
    positions: int64 [2, 3]

Outputs:
    y: float32 [2, 2, 3, 8]
"""

import torch
from torch import Tensor, nn


def rotate_pairs(
    x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool = False
) -> Tensor:
    """Rotary position embedding. Features beyond the pairs pass through."""
    pairs = cos.shape[-1]
    turning, rest = x[..., : 2 * pairs], x[..., 2 * pairs :]
    if interleaved:
        a, b = turning[..., 0::2], turning[..., 1::2]
        turned = torch.stack([a * cos - b * sin, a * sin + b * cos], dim=-1)
        return torch.cat([turned.flatten(-2), rest], dim=-1)
    a, b = turning.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos, rest], dim=-1)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.constant = nn.Buffer(torch.tensor([
            [0.34558418, 0.82161814, 0.33043706, -1.3031572], [0.9053559, 0.44637457,
            -0.5369532, 0.5811181], [0.3645724, 0.2941325, 0.028422242, 0.546713],
            [-0.73645407, -0.16290995, -0.48211932, 0.5988462], [0.039722107,
            -0.29245675, -0.78190845, -0.25719225], [0.008142181, -0.2756029, 1.2940638,
            1.0067244], [-2.7111626, -1.8890133, -0.1747721, -0.4221904], [0.213643,
            0.21732193, 2.1178389, -1.1120207], [-0.37760502, 2.0427716, 0.646703,
            0.66306335]
        ]))  # fmt: skip
        self.constant2 = nn.Buffer(torch.tensor([
            [-0.5140064, -1.6480752, 0.16746475, 0.10901409], [-1.227352, -0.68322664,
            -0.07204368, -0.9447516], [-0.09826997, 0.09548303, 0.035586238,
            -0.5062917], [0.5937481, 0.8911669, 0.32084832, -0.8182302], [0.73165226,
            -0.50144005, 0.87916064, -1.0717874], [0.9144672, -0.020063454, -1.2487489,
            -0.31389946], [0.05410228, 0.27279133, -0.9821881, -1.107373], [0.19958453,
            -0.4667496, 0.23550561, 0.7595195], [-1.6487874, 0.25438812, 1.2246469,
            -0.29752684]
        ]))  # fmt: skip

    def forward(self, x: Tensor, positions: Tensor) -> Tensor:
        cos = self.constant[positions].unsqueeze(-3)
        sin = self.constant2[positions].unsqueeze(-3)
        return rotate_pairs(x, cos, sin)
