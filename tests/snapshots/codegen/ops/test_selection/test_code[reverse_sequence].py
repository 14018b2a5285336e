# Nodes: ReverseSequence
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [4, 3, N]
    n: int64 [3]

Outputs:
    y: float32 [4, 3, N]
"""

import torch
from torch import Tensor, nn


def reverse_prefixes(x: Tensor, lengths: Tensor) -> Tensor:
    """Reverse the first `lengths[i]` steps of each sequence `x[i]`."""
    rows = torch.arange(x.shape[0], device=x.device)[:, None]
    steps = torch.arange(x.shape[1], device=x.device)
    mirrored = lengths[:, None] - 1 - steps
    return x[rows, torch.where(mirrored >= 0, mirrored, steps)]


class Model(nn.Module):
    def forward(self, x: Tensor, n: Tensor) -> Tensor:
        return reverse_prefixes(x.transpose(0, 1), n).transpose(0, 1)
