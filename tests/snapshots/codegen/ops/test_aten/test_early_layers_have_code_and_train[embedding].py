# Nodes: Gather
"""PyTorch version of an ONNX model (opset 9).

Inputs:
    ids: int64 [3]

Outputs:
    y: float32 [3, 6]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.normal_(torch.empty(6, 6), std=0.02))

    def forward(self, ids: Tensor) -> Tensor:
        return self.weight[ids]
