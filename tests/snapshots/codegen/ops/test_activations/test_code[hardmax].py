# Nodes: Softmax
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3, 4]

Outputs:
    y: float32 [N, 3, 4]
"""

import torch
from torch import Tensor, nn


def hardmax(x: Tensor, dim: int) -> Tensor:
    """1 at the first maximum along `dim`, and 0 elsewhere."""
    zeros = torch.zeros_like(x)
    return zeros.scatter(dim, x.argmax(dim, keepdim=True), 1) if x.numel() else zeros


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return hardmax(x, dim=1)
