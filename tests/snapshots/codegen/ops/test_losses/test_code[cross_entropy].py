# Nodes: ClassLoss
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 3, 2]
    t: int64 [2, 2]

Outputs:
    y: float32 []
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, t: Tensor) -> Tensor:
        return F.cross_entropy(x, t)
