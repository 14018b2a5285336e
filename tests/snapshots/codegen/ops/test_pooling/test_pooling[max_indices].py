# Nodes: MaxPool
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, H, W]

Outputs:
    y: float32 [N, 2, H, W]
    i: int64 [N, 2, H, W]
"""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def flat_indices(
    indices: Tensor,
    shape: Sequence[int],
    padded_shape: Sequence[int] | None = None,
    before: Sequence[int] | None = None,
    transposed: bool = False,
) -> Tensor:
    """Turn positions in each padded channel into positions in the whole input."""
    batch, channels, *sizes = shape
    planes = torch.arange(batch * channels, device=indices.device) * math.prod(sizes)
    result = planes.view(batch, channels, *[1] * len(sizes))
    for axis in reversed(range(len(sizes))):
        length = (padded_shape or shape)[axis + 2]
        position = indices % length - (before[axis] if before else 0)
        step = math.prod(sizes[:axis] if transposed else sizes[axis + 1 :])
        result, indices = result + position * step, indices // length
    return result


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        y = F.pad(x, (0, 1, 1, 0), value=-float("inf"))
        z, indices = F.max_pool2d(y, kernel_size=2, stride=1, return_indices=True)
        x = flat_indices(indices, x.shape, padded_shape=y.shape, before=(1, 0))
        return z, x
