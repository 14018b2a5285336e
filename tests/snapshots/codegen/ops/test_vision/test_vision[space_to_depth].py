# Nodes: SpaceToDepth
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3, H, W]

Outputs:
    y: float32 [N, 12, ?, ?]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        x = F.pixel_unshuffle(x, 2).unflatten(1, (-1, 4)).transpose(1, 2).flatten(1, 2)
        return x
