# Nodes: Binary Where
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: string [2]
    b: string []
    c: string []

Outputs:
    y: string [2]
    z: bool []
"""

import numpy as np
import torch
from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Tells forward() where the model has been moved.
        self._anchor = nn.Buffer(torch.empty(0), persistent=False)

    def forward(
        self, a: np.ndarray, b: np.ndarray, c: np.ndarray
    ) -> tuple[np.ndarray, Tensor]:
        mask = torch.as_tensor(a == b, device=self._anchor.device)
        value = np.where(mask.numpy(force=True), b, a)
        return value, torch.as_tensor(b == c, device=mask.device)
