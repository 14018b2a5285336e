# Nodes: Resize
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, H, W]
    other: float32 [A, B]

Outputs:
    y: float32 [N, 2, A, B]
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def take_along(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """Like index_select, which loses channels-last and is slow on the last axis."""
    if x.ndim == 4 and dim > 1 and x.stride(1) < x.stride(3):
        return x.movedim(1, -1).index_select(dim - 1, index).movedim(-1, 1)
    if dim < x.ndim - 1:
        return x.index_select(dim, index)
    return x.gather(dim, index.expand(*x.shape[:-1], -1))


def resize_nearest(x: Tensor, size: Sequence[int], dims: Sequence[int]) -> Tensor:
    """Like F.interpolate's "nearest", which rounds a few positions the other way."""
    for new, dim in zip(size[::-1], dims[::-1]):
        index = torch.arange(new, dtype=torch.float32, device=x.device)
        source = index / (index.new_full((), new) / x.shape[dim])
        x = take_along(x, dim % x.ndim, source.long().clamp(max=x.shape[dim] - 1))
    return x


class Model(nn.Module):
    def forward(self, x: Tensor, other: Tensor) -> Tensor:
        batch, length = other.shape
        return resize_nearest(x, size=(batch, length), dims=(2, 3))
