# Nodes: Binary Clip Conv
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, 5, 5]
    z: float32 [N, 3, 5, 5]

Outputs:
    y: float32 [N, 3, 5, 5]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(2, 3, kernel_size=3, padding=1)

    def forward(self, x: Tensor, z: Tensor) -> Tensor:
        return F.relu6(self.conv(x) + z)
