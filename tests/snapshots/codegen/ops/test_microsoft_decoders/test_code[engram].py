# Nodes: Binary Clip RMSNorm Reduce Unary Unsqueeze
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [B, T, 3, 4]
    query: float32 [B, T, 3, 4]
    value: float32 [B, T, 4]

Outputs:
    y: float32 [B, T, 3, 4]
    normed: float32 [B, T, 3, 4]
"""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    y: Tensor
    normed: Tensor


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scale = nn.Parameter(nn.init.normal_(torch.empty(3, 4), std=0.02))
        self.scale2 = nn.Parameter(nn.init.normal_(torch.empty(3, 4), std=0.02))
        self.scale3 = nn.Parameter(nn.init.normal_(torch.empty(3, 4), std=0.02))

    def forward(self, x: Tensor, query: Tensor, value: Tensor) -> ModelOutput:
        x = F.rms_norm(x, (4,), eps=1e-05) * self.scale
        x = x * (F.rms_norm(query, (4,), eps=1e-05) * self.scale2)
        x = x.sum(dim=-1, keepdim=True) / 2.0
        y = torch.where(x.isnan(), x, x.sign())
        x = (y * x.abs().clamp(min=1e-06).sqrt()).sigmoid()
        x = x * value.unsqueeze(-2)
        normed = F.rms_norm(x, (4,), eps=1e-05) * self.scale3
        return exportable(ModelOutput(x, normed))
