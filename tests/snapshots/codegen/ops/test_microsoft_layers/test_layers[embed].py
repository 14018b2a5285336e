# Nodes: Binary Cast Gather LayerNorm Reduce
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    ids: int32 [2, 3]
    segments: int32 [2, 3]
    mask: int32 [2, 3]

Outputs:
    y: float32 [2, 3, 12]
    lengths: int32 [2]
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    y: Tensor
    lengths: Tensor


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(nn.init.normal_(torch.empty(7, 12), std=0.02))
        self.embedding = nn.Embedding(5, 12)
        self.indices = nn.Buffer(torch.tensor([0, 1, 2]))
        self.table2 = nn.Parameter(nn.init.normal_(torch.empty(2, 12), std=0.02))
        self.norm = nn.LayerNorm(12, eps=1e-12)

    def forward(self, ids: Tensor, segments: Tensor, mask: Tensor) -> ModelOutput:
        x = self.table[ids] + self.embedding(self.indices) + self.table2[segments]
        x = self.norm(x)
        lengths = (mask == 1).int().sum(dim=1, dtype=torch.int32)
        return exportable(ModelOutput(x, lengths))
