# Nodes: GlobalLpPool
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, H, W]

Outputs:
    y: float32 [N, 2, 1, 1]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.linalg.vector_norm(x, 3, dim=(2, 3), keepdim=True)
