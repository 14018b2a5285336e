# Nodes: Col2Im
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 12, 9]

Outputs:
    y: float32 [N, 2, 8, 4]
"""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def fold_columns(
    x: Tensor,
    output_size: Sequence[int],
    kernel_size: Sequence[int],
    dilation: Sequence[int],
    padding: Sequence[tuple[int, int]],
    stride: Sequence[int],
) -> Tensor:
    """Like F.fold, for any number of axes and a padding for each end."""
    sizes = [size + sum(pads) for size, pads in zip(output_size, padding)]
    index = torch.arange(math.prod(sizes), device=x.device).view(sizes)
    for dim, (kernel, gap, step) in enumerate(zip(kernel_size, dilation, stride)):
        index = index.unfold(dim, (kernel - 1) * gap + 1, step)[..., ::gap]
    index = index.reshape(-1, math.prod(kernel_size)).T
    columns = x.unflatten(1, (-1, index.shape[0])).flatten(2)
    image = x.new_zeros(*columns.shape[:2], math.prod(sizes))
    image = image.index_add(2, index.flatten(), columns).unflatten(2, sizes)
    return F.pad(image, [-pad for pads in reversed(padding) for pad in pads])


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        x = fold_columns(
            x,
            output_size=(8, 4),
            kernel_size=(3, 2),
            dilation=(2, 1),
            padding=((2, 0), (0, 0)),
            stride=(2, 1),
        )
        return x
