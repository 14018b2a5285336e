# Nodes: Full
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3]

Outputs:
    a: float32 [N, 3]
    b: int32 [N, 3]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        batch = x.shape[0]
        zeros = torch.zeros(batch, 3, dtype=x.dtype, device=x.device)
        return zeros, torch.full((batch, 3), 7, dtype=torch.int32, device=x.device)
