# Nodes: Cast Gather RoiAlign Slice
"""PyTorch version of an ONNX model (opset 11).

Inputs:
    x: float32 [2, 3, 9, 9]
    rois: float32 [2, 5]

Outputs:
    y: float32 [2, 3, 2, 3]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def bin_taps(
    start: Tensor, length: Tensor, bins: int, samples: int, size: int
) -> tuple[Tensor, Tensor]:
    """Along one axis: the pixels around each sample, and their weights.

    Both are [boxes, bins, 2 * samples].
    """
    step = (length / bins)[:, None, None]
    edges = start[:, None, None] + step * torch.arange(bins).to(start)[:, None]
    points = edges + (torch.arange(samples).to(start) + 0.5) * step / samples
    inside = (points >= -1) & (points <= size)
    points = points.clamp(0, size - 1)
    low = points.long()
    pixels = torch.cat([low, (low + 1).clamp(max=size - 1)], dim=2)
    weights = torch.cat([(1 - (points - low)) * inside, (points - low) * inside], dim=2)
    return pixels, weights


def roi_align(
    x: Tensor,
    boxes: Tensor,
    images: Tensor,
    output_size: tuple[int, int],
    spatial_scale: float = 1.0,
    sampling_ratio: int = 0,
    aligned: bool = False,
    mode: str = "avg",
) -> Tensor:
    """Pool bilinear samples from each box (x1, y1, x2, y2) of the given image."""
    _, channels, height, width = x.shape
    table = x.permute(0, 2, 3, 1).reshape(-1, channels).contiguous()
    boxes = boxes.to(torch.promote_types(boxes.dtype, torch.float32))
    corners = boxes[:, [1, 0, 3, 2]] * spatial_scale - (0.5 if aligned else 0.0)
    starts, lengths = corners[:, :2], corners[:, 2:] - corners[:, :2]
    lengths = lengths if aligned else lengths.clamp(min=1)

    def pool(chosen: Tensor | slice, down: int, across: int) -> Tensor:
        (top, left), (tall, wide) = starts[chosen].T, lengths[chosen].T
        rows, row_weights = bin_taps(top, tall, output_size[0], down, height)
        columns, column_weights = bin_taps(left, wide, output_size[1], across, width)
        rows = (images[chosen, None, None] * height + rows) * width
        pixels = rows[:, :, None, :, None] + columns[:, None, :, None]
        weights = row_weights[:, :, None, :, None] * column_weights[:, None, :, None]
        pixels, weights = pixels.flatten(3), weights.flatten(3).to(x.dtype)
        if mode == "max":
            return (table[pixels] * weights[..., None]).amax(dim=3)
        shares = weights.flatten(0, 2) / (down * across)
        means = F.embedding_bag(
            pixels.flatten(0, 2), table, per_sample_weights=shares, mode="sum"
        )
        return means.view(*pixels.shape[:3], channels)

    if sampling_ratio:
        y = pool(slice(None), sampling_ratio, sampling_ratio)
    else:  # about one sample a pixel, so boxes of like size go together
        counts = (lengths / lengths.new_tensor(output_size)).ceil().long()
        y = x.new_zeros(len(boxes), *output_size, channels)
        for count in counts[(counts > 0).all(dim=1)].unique(dim=0):
            chosen = (counts == count).all(dim=1)
            y[chosen] = pool(chosen, *count.tolist())
    return y.permute(0, 3, 1, 2).contiguous()


class Model(nn.Module):
    def forward(self, x: Tensor, rois: Tensor) -> Tensor:
        y = rois[:, 1:5]
        z = rois[:, 0].long()
        x = roi_align(
            x,
            y,
            z,
            output_size=(2, 3),
            spatial_scale=0.5,
            sampling_ratio=2,
            aligned=True,
        )
        return x
