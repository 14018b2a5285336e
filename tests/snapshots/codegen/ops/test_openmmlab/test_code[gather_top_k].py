# Nodes: Cast GatherND Unsqueeze
"""PyTorch version of an ONNX model (opset 11).

Inputs:
    x: float32 [2, 5, 4]
    i: int32 [2, 2]

Outputs:
    y: float32 [2, 2, 4]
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
    def forward(self, x: Tensor, i: Tensor) -> Tensor:
        return gather_batched(x, i.long().unsqueeze(-1), batch_dims=1)
