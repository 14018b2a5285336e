# Nodes: GridSample
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 3, 4, 5]
    grid: float32 [2, H, W, 2]

Outputs:
    y: float32 [2, 3, H, W]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, grid: Tensor) -> Tensor:
        return F.grid_sample(x, grid, align_corners=False)
