# Nodes: Eye
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, M]

Outputs:
    y: float32 [N, M]
    z: int64 [N, M]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        batch, length = x.shape
        ones = (
            torch.ones(batch, length, device=x.device).triu(-1).tril(-1).to(torch.int64)
        )
        return torch.eye(batch, length, dtype=x.dtype, device=x.device), ones
