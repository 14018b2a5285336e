# Nodes: Cumulative
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: int32 [N, 4]

Outputs:
    a: int32 [N, 4]
    b: int32 [N, 4]
"""

import torch
from torch import Tensor, nn


def shift_in(x: Tensor, first: int, dim: int) -> Tensor:
    """Move elements one place along `dim`; the last drops out and `first` comes in."""
    edge = torch.full_like(x.narrow(dim, 0, min(x.shape[dim], 1)), first)
    return torch.cat([edge, x], dim).narrow(dim, 0, x.shape[dim])


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        cumsum = shift_in(x.flip(1), 0, dim=1).cumsum(dim=1, dtype=torch.int32).flip(1)
        return x.cumsum(dim=1, dtype=torch.int32), cumsum
