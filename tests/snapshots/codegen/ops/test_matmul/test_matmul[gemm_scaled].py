# Nodes: Binary MatMul Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: float32 [4, N]
    b: float32 [3, 4]
    c: float32 [N, 1]

Outputs:
    y: float32 [N, 3]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
        return 0.5 * (a.T @ b.T) + 2.0 * c
