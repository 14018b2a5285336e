# Nodes: Binary Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: float32 [2, 3, 4]
    z: float32 [2, 3, 4]

Outputs:
    decay: float32 [2, 3, 4]
    beta: float32 [2, 3, 4]
"""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    decay: Tensor
    beta: Tensor


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(4))
        self.scale = nn.Parameter(torch.ones(4))

    def forward(self, a: Tensor, z: Tensor) -> ModelOutput:
        decay = self.scale * F.softplus(a + self.bias)
        beta = z.sigmoid()
        return exportable(ModelOutput(decay, beta))
