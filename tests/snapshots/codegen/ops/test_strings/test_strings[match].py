# Nodes: RegexFullMatch
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: string [N]

Outputs:
    y: bool [N]
"""

import re

import numpy as np
import torch
from torch import Tensor, nn


def full_match(x: np.ndarray, pattern: str, device: torch.device) -> Tensor:
    """Whether each whole string matches."""
    found = [re.fullmatch(pattern, text) is not None for text in x.flat]
    return torch.tensor(found, dtype=torch.bool, device=device).reshape(x.shape)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Tells forward() where the model has been moved.
        self._anchor = nn.Buffer(torch.empty(0), persistent=False)

    def forward(self, x: np.ndarray) -> Tensor:
        return full_match(x, "[A-Za-z,]+", self._anchor.device)
