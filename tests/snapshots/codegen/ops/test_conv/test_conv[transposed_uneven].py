# Nodes: ConvTranspose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4, H, W]

Outputs:
    y: float32 [N, 6, 2*H, 2*W + -1]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.deconv = nn.ConvTranspose2d(4, 6, kernel_size=3, stride=2, groups=2)

    def forward(self, x: Tensor) -> Tensor:
        return F.pad(self.deconv(x), (-2, 0, 0, -1))
