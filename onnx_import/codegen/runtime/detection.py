"""Pooling regions of feature maps."""

import torch
import torch.nn.functional as F
from torch import Tensor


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


def max_over_bins(x: Tensor, dim: int, first: int, last: int, bins: int) -> Tensor:
    """Divide first to last, inclusive, into bins. One outside the tensor gives -inf."""
    step = torch.tensor(max(last - first + 1, 1), dtype=torch.float32) / bins
    edges, size = torch.arange(bins + 1) * step, x.shape[dim]
    starts = (edges[:-1].floor().long() + first).clamp(0, size).tolist()
    ends = (edges[1:].ceil().long() + first).clamp(0, size).tolist()
    nothing = torch.full_like(x.select(dim, 0), -torch.inf)
    maxima = [
        x.narrow(dim, start, end - start).amax(dim) if end > start else nothing
        for start, end in zip(starts, ends)
    ]
    return torch.stack(maxima, dim)


def roi_pool(
    x: Tensor, rois: Tensor, output_size: tuple[int, int], spatial_scale: float = 1.0
) -> Tensor:
    """Max-pool each region (image, x1, y1, x2, y2) to one size."""
    corners = rois[:, 1:].float() * spatial_scale
    corners = (corners + 0.5 * corners.sign()).long()
    pooled = [x.new_empty(0, x.shape[1], *output_size)]
    for image, (x1, y1, x2, y2) in zip(rois[:, 0].long().tolist(), corners.tolist()):
        rows = max_over_bins(x[image], 1, y1, y2, output_size[0])
        pooled.append(max_over_bins(rows, 2, x1, x2, output_size[1])[None])
    y = torch.cat(pooled)
    return y.masked_fill(y.isneginf(), 0)
