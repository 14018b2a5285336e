# Nodes: MaxRoiPool
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 3, 9, 12]
    rois: float32 [R, 5]

Outputs:
    y: float32 [R, 3, 3, 7]
"""

import torch
from torch import Tensor, nn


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


class Model(nn.Module):
    def forward(self, x: Tensor, rois: Tensor) -> Tensor:
        return roi_pool(x, rois, output_size=(3, 7), spatial_scale=0.5)
