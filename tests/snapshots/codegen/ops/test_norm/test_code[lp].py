# Nodes: LpNorm
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4]

Outputs:
    y: float32 [N, 4]
"""

import torch
from torch import Tensor, nn


def lp_normalize(x: Tensor, p: int, dim: int) -> Tensor:
    """Like F.normalize, but exact for tiny norms. Zero vectors stay zero."""
    norm = x.norm(p, dim, keepdim=True)
    return x / torch.where(norm == 0, 1, norm)


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return lp_normalize(x, p=2, dim=-1)
