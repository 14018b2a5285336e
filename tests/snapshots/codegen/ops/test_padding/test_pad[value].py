# Nodes: Pad
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, H, 5]

Outputs:
    y: float32 [N, 2, H + 3, 5]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.pad(x, (0, 0, 1, 2), value=1.5)
