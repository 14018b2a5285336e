# Nodes: Reshape Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, T, 6]

Outputs:
    y: float32 [N, T, 2, 3]
    z: float32 [N, 2, 3*T]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = x.unflatten(-1, (2, 3))
        return x, x.transpose(1, 2).flatten(2)
