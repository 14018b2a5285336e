# Nodes: Binary RMSNorm Reshape Swish
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 3, 24]
    gate: float32 [2, 3, 24]

Outputs:
    y: float32 [2, 3, 24]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(12, eps=1e-05)

    def forward(self, x: Tensor, gate: Tensor) -> Tensor:
        return self.norm(x.reshape(2, 3, 2, 12)).reshape(2, 3, 24) * F.silu(gate)
