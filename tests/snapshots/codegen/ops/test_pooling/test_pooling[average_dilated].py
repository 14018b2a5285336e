# Nodes: AveragePool
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, H, W]

Outputs:
    y: float32 [N, 2, H + -2, W + -1]
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn


def reduce_windows(
    x: Tensor,
    reduce: Callable[..., Tensor],
    kernel_size: Sequence[int],
    stride: Sequence[int],
    dilation: Sequence[int],
) -> Tensor:
    """Pool over any number of spatial axes, one after the other."""
    for dim, (kernel, step, gap) in enumerate(zip(kernel_size, stride, dilation), 2):
        windows = x.unfold(dim, (kernel - 1) * gap + 1, step)
        x = reduce(windows[..., ::gap], dim=-1)
    return x


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return reduce_windows(x, torch.mean, (2, 2), (1, 1), (2, 1))
