# Nodes: MapToRow
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: dict from int64 to float32 []

Outputs:
    y: float32 [1, 3]
"""

import torch
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.vocabulary = [3, 2, 1]
        # Tells forward() where the model has been moved.
        self._anchor = nn.Buffer(torch.empty(0), persistent=False)

    def forward(self, x: dict[int, float]) -> Tensor:
        row = [x.get(key, 0) for key in self.vocabulary]
        return torch.tensor([row], dtype=torch.float32, device=self._anchor.device)
