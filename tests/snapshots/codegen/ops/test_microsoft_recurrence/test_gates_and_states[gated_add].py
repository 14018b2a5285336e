# Nodes: Binary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 3, 4]
    z: float32 [2, 3, 4]
    gate: float32 [2, 3, 1]

Outputs:
    y: float32 [2, 3, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, z: Tensor, gate: Tensor) -> Tensor:
        return x + z * gate
