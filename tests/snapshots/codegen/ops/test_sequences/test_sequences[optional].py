# Nodes: Absent If IsPresent Unwrap
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    o: float32 [2] or None

Outputs:
    y: float32 [2]
    none: float32 [2] or None
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ModelOutput(NamedTuple):
    y: Tensor
    none: Tensor | None


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.constant = nn.Buffer(torch.tensor([1.0, 2.0]))

    def forward(self, o: Tensor | None) -> ModelOutput:
        x = torch.tensor(o is not None, device=self.constant.device)
        x = o if x else self.constant
        none = None
        return exportable(ModelOutput(x.clone(), none))
