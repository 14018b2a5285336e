# Nodes: Resize
"""PyTorch version of an ONNX model (opset 7).

Inputs:
    x: float32 [1, 2, 3, 4]

Outputs:
    y: float32 [1, 2, 9, 8]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.interpolate(x, scale_factor=(3, 2), mode="nearest")
