# Nodes: Absent If IsPresent Unwrap
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    o: float32 [2] or None

Outputs:
    y: float32 [2]
    none: float32 [2] or None
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(2))

    def forward(self, o: Tensor | None) -> tuple[Tensor, Tensor | None]:
        x = torch.tensor(o is not None, device=self.weight.device)
        return (o if x else self.weight).clone(), None
