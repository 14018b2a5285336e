# Nodes: Conv
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4, H, W]

Outputs:
    y: float32 [N, 6, ?, ?]
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def pad_same(
    x: Tensor,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    value: float = 0.0,
    extra_first: bool = False,
) -> Tensor:
    """Pad so that ceil(size / stride) windows fit. An odd element goes last."""
    pads: list[int] = []
    for size, kernel, step in zip(x.shape[2:], kernel_size, stride):
        total = torch.sym_max(kernel - 1 - (size - 1) % step, 0)
        before = (total + 1) // 2 if extra_first else total // 2
        pads = [before, total - before, *pads]
    return F.pad(x, pads, value=value)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(4, 6, kernel_size=3, stride=(2, 3), bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = self.conv(pad_same(x, kernel_size=(3, 3), stride=(2, 3), extra_first=True))
        return x
