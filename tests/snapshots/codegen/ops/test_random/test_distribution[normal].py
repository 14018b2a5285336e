# Nodes: Random
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2]

Outputs:
    y: float32 [4000, 2]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return 2.0 * torch.randn((4000, 2), dtype=x.dtype, device=x.device) - 3.0
