# Nodes: Binary LayerNorm
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, M, 4]

Outputs:
    y: float32 [N, M, 4]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(4))
        self.bias = nn.Parameter(torch.zeros(4))

    def forward(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, x.shape[1:]) * self.scale + self.bias
