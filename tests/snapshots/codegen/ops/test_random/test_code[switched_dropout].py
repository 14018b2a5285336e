# Nodes: SwitchedDropout
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 50]
    on: bool []

Outputs:
    y: float32 [N, 50]
    mask: bool [N, 50]
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class ModelOutput(NamedTuple):
    y: Tensor
    mask: Tensor


class Model(nn.Module):
    def forward(self, x: Tensor, on: Tensor) -> ModelOutput:
        x, mask = torch.native_dropout(x, 0.25, on.item())
        return ModelOutput(x, mask)
