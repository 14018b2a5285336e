# Nodes: GridSample
"""PyTorch version of an ONNX model (opset 11).

Inputs:
    x: float32 [1, 2, 4, 4]
    p: float32 [1, 3, 2, 2]

Outputs:
    y: float32 [1, 2, 3, 2]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, p: Tensor) -> Tensor:
        x = F.grid_sample(
            x, p, mode="nearest", padding_mode="reflection", align_corners=False
        )
        return x
