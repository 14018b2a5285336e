# Nodes: MaxPool MaxUnpool
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, H, W]

Outputs:
    y: float32 [N, 2, 2*?, 2*?]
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


def max_unpool(x: Tensor, indices: Tensor, shape: Sequence[int]) -> Tensor:
    """Put each element at its index into the whole result, which is otherwise zero."""
    flat = x.new_zeros(shape).flatten()
    return flat.scatter(0, indices.flatten(), x.flatten()).view(shape)


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        batch = x.shape[0]
        y, indices = F.max_pool2d(x, kernel_size=2, stride=2, return_indices=True)
        _, _, height, width = y.shape
        x = flat_indices(indices, x.shape)
        return max_unpool(y, x, (batch, 2, 2 * height, 2 * width))
