# Nodes: LpPool
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, H, W]

Outputs:
    y: float32 [N, 2, H + -1, W + -1]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.lp_pool2d(x.abs(), 3, kernel_size=2, stride=1)
