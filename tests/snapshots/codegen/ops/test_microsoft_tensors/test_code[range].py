# Nodes: Range Squeeze
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: int64 [1]
    b: int64 []

Outputs:
    y: int64 [?]
"""

import math

import torch
from torch import Tensor, nn


def count_range(
    start: float, limit: float, delta: float, dtype: torch.dtype, device: torch.device
) -> Tensor:
    """Like torch.arange, but empty where `limit` lies behind `start`."""
    if dtype.is_floating_point:
        count = max(math.ceil((limit - start) / delta), 0)
        wide = torch.promote_types(dtype, torch.float32)
    else:
        count, wide = max(int(-((start - limit) // delta)), 0), torch.int64
    return (start + delta * torch.arange(count, dtype=wide, device=device)).to(dtype)


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return count_range(a.squeeze(0).item(), b.item(), 1, torch.int64, a.device)
