# Nodes: AffineGrid
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    theta: float32 [2, 2, 3]

Outputs:
    y: float32 [2, 3, 4, 2]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, theta: Tensor) -> Tensor:
        return F.affine_grid(theta, (2, 1, 3, 4), align_corners=False)
