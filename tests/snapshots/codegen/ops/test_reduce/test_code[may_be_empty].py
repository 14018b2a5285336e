# Nodes: Reduce
"""PyTorch version of an ONNX model (opset 13).

Inputs:
    x: float32 [N, 3]

Outputs:
    y: float32 [1, 3]
"""

import math

import torch
from torch import Tensor, nn


def value_range(x: Tensor) -> tuple[float, float]:
    if x.is_floating_point():
        return -math.inf, math.inf
    return torch.iinfo(x.dtype).min, torch.iinfo(x.dtype).max


def largest(x: Tensor, dim: tuple[int, ...], keepdim: bool = False) -> Tensor:
    """Like amax, but the maximum of nothing is the lowest value of the type."""
    if x.numel():
        return x.amax(dim, keepdim)
    return torch.full_like(x.sum(dim, keepdim), value_range(x)[0], dtype=x.dtype)


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return largest(x, dim=(0,), keepdim=True)
