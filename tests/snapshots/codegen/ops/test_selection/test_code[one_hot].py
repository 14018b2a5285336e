# Nodes: OneHot
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    i: int64 [N, 9]

Outputs:
    y: float32 [N, 9, 5]
"""

import torch
from torch import Tensor, nn


def wrap_negative(index: Tensor, size: int) -> Tensor:
    """Count negative indices from the end."""
    return torch.where(index < 0, index + size, index)


def one_hot(indices: Tensor, depth: int, dim: int = -1) -> Tensor:
    """A bool mask. Unlike in F.one_hot, an index may be negative or out of range."""
    classes = torch.arange(depth, device=indices.device)
    return (wrap_negative(indices, depth).unsqueeze(-1) == classes).movedim(-1, dim)


class Model(nn.Module):
    def forward(self, i: Tensor) -> Tensor:
        return one_hot(i, 5).to(torch.float32)
