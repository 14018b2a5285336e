# Nodes: MaxPool
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: int8 [N, 2, H]

Outputs:
    y: int8 [N, 2, H]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        x = F.max_pool1d(x.float(), kernel_size=3, stride=1, padding=1).to(torch.int8)
        return x
