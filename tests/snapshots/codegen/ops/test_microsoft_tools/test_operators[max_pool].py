# Nodes: MaxPool Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: uint8 [N, 7, 6, 3]

Outputs:
    y: uint8 [N, 3, 3, 3]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 3, 1, 2)
        x = F.max_pool2d(x.float(), kernel_size=2, stride=2).to(torch.uint8)
        return x.permute(0, 2, 3, 1)
