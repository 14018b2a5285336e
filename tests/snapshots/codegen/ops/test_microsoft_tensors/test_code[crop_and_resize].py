# Nodes: CropAndResize
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 3, 9, 12]
    boxes: float32 [R, 4]
    images: int32 [R]

Outputs:
    y: float32 [R, 3, 4, 5]
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


def spread_samples(first: Tensor, last: Tensor, count: int, size: int) -> Tensor:
    """For each box, `count` pixel positions from one edge to the other."""
    if count == 1:
        return (first + last) / 2 * (size - 1)
    step = (last - first) * (size - 1) / (count - 1)
    points = first * (size - 1) + torch.arange(count - 1).to(step) * step
    return torch.cat([points, last * (size - 1)], dim=1)


def crop_and_resize(
    x: Tensor,
    boxes: Tensor,
    images: Tensor,
    size: Sequence[int],
    nearest: bool = False,
    fill: float = 0.0,
) -> Tensor:
    """Sample each box (y1, x1, y2, x2, from 0 to 1) of the given image at one size."""
    height, width = x.shape[2:]
    top, left, bottom, right = boxes.split(1, dim=1)
    rows = spread_samples(top, bottom, size[0], height)[:, :, None]
    columns = spread_samples(left, right, size[1], width)[:, None]
    inside = (rows >= 0) & (rows <= height - 1)
    inside = inside & (columns >= 0) & (columns <= width - 1)
    rows, columns = rows.where(inside, 0), columns.where(inside, 0)

    def pixels(row: Tensor, column: Tensor) -> Tensor:
        return x[images[:, None, None], :, row.long(), column.long()]

    def along(row: Tensor) -> Tensor:
        share = columns.frac()[..., None]
        return pixels(row, columns).lerp(pixels(row, columns.ceil()), share)

    if nearest:
        y = pixels(rows + 0.5, columns + 0.5)
    else:
        y = along(rows).lerp(along(rows.ceil()), rows.frac()[..., None])
    return y.where(inside[..., None], fill).permute(0, 3, 1, 2).contiguous()


class Model(nn.Module):
    def forward(self, x: Tensor, boxes: Tensor, images: Tensor) -> Tensor:
        return crop_and_resize(x, boxes, images, size=(4, 5))
