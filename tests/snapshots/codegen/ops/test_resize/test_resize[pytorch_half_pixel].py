# Nodes: Resize
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, H, W]
    other: float32 [A, B]

Outputs:
    y: float32 [N, 2, A, B]
"""

from collections.abc import Sequence
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn


def interpolate_half_pixel(x: Tensor, size: Sequence[int], **options: Any) -> Tensor:
    """Like F.interpolate, but an axis that shrinks to 1 keeps its first element."""
    for dim, length in enumerate(size, 2):
        if length == 1:
            x = x.narrow(dim, 0, 1)
    return F.interpolate(x, size, **options)


class Model(nn.Module):
    def forward(self, x: Tensor, other: Tensor) -> Tensor:
        batch, length = other.shape
        return interpolate_half_pixel(x, size=(batch, length), mode="bilinear")
