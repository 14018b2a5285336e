# Nodes: Binary LayerNorm
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [B, S, 12]
    skip: float32 [B, S, 12]

Outputs:
    y: float32 [B, S, 12]
    total: float32 [B, S, 12]
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    y: Tensor
    total: Tensor


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(12))
        self.norm = nn.LayerNorm(12, eps=1e-12)

    def forward(self, x: Tensor, skip: Tensor) -> ModelOutput:
        total = x + self.bias + skip
        x = self.norm(total)
        return exportable(ModelOutput(x, total))
