# Nodes: Expand
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: bool []

Outputs:
    y: bool [1]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.expand(1)
