# Nodes: Resize
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, H, W]
    other: float32 [A, B]

Outputs:
    y: float32 [N, 2, A, B]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, other: Tensor) -> Tensor:
        batch, length = other.shape
        return F.interpolate(x, size=(batch, length), mode="bicubic")
