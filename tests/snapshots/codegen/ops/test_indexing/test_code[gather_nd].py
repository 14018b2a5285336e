# Nodes: GatherND
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, N, 3]
    i: int64 [2, 1]

Outputs:
    y: float32 [2, N, 3]
    z: float32 [2, 3]
"""

import torch
from torch import Tensor, nn


def gather_batched(x: Tensor, indices: Tensor, batch_dims: int) -> Tensor:
    """Index `x` with the tuples along the last axis of `indices`, batch by batch."""
    batches = [
        torch.arange(size, device=x.device).view(size, *[1] * (indices.ndim - 2 - axis))
        for axis, size in enumerate(indices.shape[:batch_dims])
    ]
    return x[(*batches, *indices.unbind(-1))]


class Model(nn.Module):
    def forward(self, x: Tensor, i: Tensor) -> tuple[Tensor, Tensor]:
        return x[i.unbind(-1)], gather_batched(x, i, batch_dims=1)
