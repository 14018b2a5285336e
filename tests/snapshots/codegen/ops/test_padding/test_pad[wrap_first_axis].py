# Nodes: Pad
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: int64 [N, 2]

Outputs:
    y: int64 [N + 4, 2]
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def pad_repeating(x: Tensor, pads: Sequence[int], mode: str) -> Tensor:
    """Like F.pad, for any axes, amounts and dtype. Negative pads crop first."""
    for i, (before, after) in enumerate(zip(pads[::2], pads[1::2])):
        dim, start = x.ndim - 1 - i, max(-before, 0)
        size = x.shape[dim] - start - max(-after, 0)
        if before == after == 0:
            continue
        index = torch.arange(-max(before, 0), size + max(after, 0), device=x.device)
        if mode == "circular":
            index = index % size
        elif mode == "reflect" and size > 1:
            index = size - 1 - (index % (2 * size - 2) - size + 1).abs()
        x = x[(slice(None),) * dim + (index.clamp(0, size - 1) + start,)]
    return x


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return pad_repeating(x, (0, 0, 3, 1), mode="circular")
