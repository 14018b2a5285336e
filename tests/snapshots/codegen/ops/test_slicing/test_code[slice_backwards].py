# Nodes: Slice
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 5]

Outputs:
    y: float32 [N, 2]
"""

import torch
from torch import Tensor, nn


def slice_backwards(
    x: Tensor, dim: int, start: int | None, stop: int | None, step: int
) -> Tensor:
    """Slice with a negative step, which torch's indexing lacks."""
    size = x.shape[dim]
    start = size - 1 if start is None else start + size if start < 0 else start
    stop = -1 if stop is None else stop + size if stop < 0 else stop
    start, stop = min(max(start, 0), size - 1), max(stop, -1)
    index = torch.arange(start, min(stop, start), step, device=x.device)
    return x[(slice(None),) * (dim % x.ndim) + (index,)]


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return slice_backwards(x.flip(0), 1, 3, 0, -2)
