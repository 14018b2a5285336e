# Nodes: DeformConv
"""PyTorch version of an ONNX model (opset 11).

Inputs:
    x: float32 [2, 4, 5, 6]
    offset: float32 [2, 36, 3, 4]
    mask: float32 [2, 18, 3, 4]

Outputs:
    y: float32 [2, 6, 3, 4]
"""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def deform_conv(
    x: Tensor,
    offset: Tensor,
    weight: Tensor,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    bias: Tensor | None = None,
    mask: Tensor | None = None,
) -> Tensor:
    """A convolution whose taps are moved by `offset` and scaled by `mask`."""
    batch, channels, *sizes = x.shape
    kernel, outputs, rank = weight.shape[2:], offset.shape[2:], len(sizes)
    taps, wide = math.prod(kernel), torch.promote_types(x.dtype, torch.float32)
    # [batch * offset groups, taps, axis, output positions]
    shifts = offset.to(wide).reshape(-1, taps, rank, math.prod(outputs))
    ranges = [torch.arange(n, device=x.device) for n in (*kernel, *outputs)]
    mesh = [m.reshape(taps, -1) for m in torch.meshgrid(ranges, indexing="ij")]
    coordinates = []
    for axis in reversed(range(rank)):
        fixed = mesh[axis] * dilation[axis] + mesh[rank + axis] * stride[axis]
        position = fixed - padding[axis] + shifts[:, :, axis]
        coordinates.append((2 * position + 1) / sizes[axis] - 1)
    grid = torch.stack(coordinates, dim=-1)
    images = x.to(wide).reshape(grid.shape[0], -1, *sizes)
    columns = F.grid_sample(
        images, grid if rank == 2 else grid[:, None], align_corners=False
    ).to(x.dtype)
    columns = columns.flatten(2)
    if mask is not None:
        columns = columns * mask.reshape(grid.shape[0], 1, -1)
    columns = columns.reshape(batch, channels * taps, -1)
    groups = channels // weight.shape[1]
    y = F.conv1d(columns, weight.flatten(1)[..., None], bias, groups=groups)
    return y.unflatten(2, outputs)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.normal_(torch.empty(6, 2, 3, 3), std=0.02))
        self.bias = nn.Parameter(torch.zeros(6))

    def forward(self, x: Tensor, offset: Tensor, mask: Tensor) -> Tensor:
        x = deform_conv(
            x,
            offset,
            self.weight,
            stride=(2, 1),
            padding=(1, 0),
            dilation=(1, 1),
            bias=self.bias,
            mask=mask,
        )
        return x
