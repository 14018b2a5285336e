# Nodes: Locate Pick
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: string [2, 2]

Outputs:
    y: float32 [2, 2]
"""

import numpy as np
import torch
from torch import Tensor, nn


def locate_strings(x: np.ndarray, keys: list[str], device: torch.device) -> Tensor:
    """The position of each string among `keys`, or `len(keys)`."""
    positions = {key: position for position, key in enumerate(keys)}
    found = [positions.get(text, len(keys)) for text in x.flat]
    return torch.tensor(found, dtype=torch.int64, device=device).reshape(x.shape)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.categories = ["a", "b"]
        self.table = nn.Buffer(torch.tensor([0.5, 2.0, -0.0]))

    def forward(self, x: np.ndarray) -> Tensor:
        return self.table[locate_strings(x, self.categories, self.table.device)]
