# Nodes: Cast Multinomial
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2]

Outputs:
    y: int32 [N, 2]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.multinomial(x.softmax(dim=-1), 2, replacement=True).int()
