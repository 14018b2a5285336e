# Nodes: Pad
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3]

Outputs:
    y: float32 [N + 2, 4]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.pad(x, (1, 0, 0, 2), value=2.0)
