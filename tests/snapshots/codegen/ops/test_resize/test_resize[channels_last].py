# Nodes: Resize
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, H, W, 2]

Outputs:
    y: float32 [N, 2*H, 3*W, 2]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        x = F.interpolate(
            x.movedim(-1, 1), scale_factor=(2, 3), mode="bilinear"
        ).movedim(1, -1)
        return x
