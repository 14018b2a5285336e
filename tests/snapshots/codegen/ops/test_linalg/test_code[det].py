# Nodes: Det
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3, 3]

Outputs:
    y: float32 [N]
"""

import torch
from torch import Tensor, nn


def determinant(x: Tensor) -> Tensor:
    """Like torch.linalg.det, for half types too."""
    wide = torch.promote_types(x.dtype, torch.float32)
    return torch.linalg.det(x.to(wide)).to(x.dtype)


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return determinant(x)
