# Nodes: Flatten
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3, M]

Outputs:
    a: float32 [N, 3*M]
    b: float32 [3*N, M]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return x.flatten(1), x.flatten(0, 1)
