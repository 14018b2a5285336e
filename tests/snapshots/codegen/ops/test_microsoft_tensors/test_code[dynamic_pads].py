# Nodes: ConvTranspose Pad Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, 4, 5]
    pads: int64 [4]

Outputs:
    y: float32 [N, 3, ?, ?]
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def reorder_pads(
    pads: Sequence[int], ndim: int, axes: Sequence[int] | None = None
) -> list[int]:
    """From ONNX's order, all starts and then all ends, to that of F.pad."""
    result, count = [0] * 2 * ndim, len(pads) // 2
    for i, axis in enumerate(range(count) if axes is None else axes):
        place = 2 * (ndim - 1 - axis % ndim)
        result[place : place + 2] = pads[i], pads[i + count]
    return result


def pad_with(x: Tensor, pads: Sequence[int], value: Tensor | None = None) -> Tensor:
    """Like F.pad, but the value is a tensor, and cropping may reach into the padding."""
    added = [max(pad, 0) for pad in pads]
    y = F.pad(x, added)
    if value is not None:
        inside = F.pad(torch.ones_like(x, dtype=torch.bool), added)
        y = torch.where(inside, y, value.reshape(()))
    return F.pad(y, [min(pad, 0) for pad in pads]) if min(pads, default=0) < 0 else y


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.deconv = nn.ConvTranspose2d(2, 3, kernel_size=3, stride=(2, 3))

    def forward(self, x: Tensor, pads: Tensor) -> Tensor:
        pads = reorder_pads((-pads).tolist(), 4, (2, 3))
        return pad_with(self.deconv(x), pads)
