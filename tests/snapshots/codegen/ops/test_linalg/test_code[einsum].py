# Nodes: Einsum
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: float32 [N, 3, 4]
    b: float32 [N, M, 4]

Outputs:
    y: float32 [N, 3, M]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return torch.einsum("bid,bjd->bij", a, b)
