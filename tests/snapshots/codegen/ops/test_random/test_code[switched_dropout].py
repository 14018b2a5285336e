# Nodes: SwitchedDropout
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 50]
    on: bool []

Outputs:
    y: float32 [N, 50]
    mask: bool [N, 50]
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    y: Tensor
    mask: Tensor


class Model(nn.Module):
    def forward(self, x: Tensor, on: Tensor) -> ModelOutput:
        x, mask = torch.native_dropout(x, 0.25, on.item())
        return exportable(ModelOutput(x, mask))
