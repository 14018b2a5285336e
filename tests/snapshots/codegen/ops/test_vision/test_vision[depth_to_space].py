# Nodes: DepthToSpace
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 8, H, W]

Outputs:
    y: float32 [N, 2, 2*H, 2*W]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.pixel_shuffle(x.unflatten(1, (4, -1)).transpose(1, 2).flatten(1, 2), 2)
