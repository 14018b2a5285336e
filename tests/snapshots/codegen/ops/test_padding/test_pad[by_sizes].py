# Nodes: Pad
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, L]
    other: float32 [M]

Outputs:
    y: float32 [N, L + M]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, other: Tensor) -> Tensor:
        return F.pad(x, (0, other.shape[0]))
