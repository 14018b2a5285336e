# Nodes: Conv
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, 9]
    w: float32 [3, 2, K]

Outputs:
    y: float32 [N, 3, -1*K + 10]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        return F.conv1d(x, w)
