# Nodes: StringConcat
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: string [N]

Outputs:
    y: string [N]
"""

import numpy as np
from torch import nn


class Model(nn.Module):
    def forward(self, x: np.ndarray) -> np.ndarray:
        return x + x
