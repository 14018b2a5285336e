# Nodes: Reshape SizeList
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 12]
    n: int64 []

Outputs:
    y: float32 [N, ?, 2]
    width: int64 [1]
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


def reshape_copying_zeros(x: Tensor, shape: Sequence[int]) -> Tensor:
    """Reshape, where a 0 keeps the size of that axis."""
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    y: Tensor
    width: Tensor


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.indices = nn.Buffer(torch.tensor([2]))

    def forward(self, x: Tensor, n: Tensor) -> ModelOutput:
        x = reshape_copying_zeros(x, [x.shape[0], n.item(), 2])
        return exportable(ModelOutput(x, self.indices.clone()))
