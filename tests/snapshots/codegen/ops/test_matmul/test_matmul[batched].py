# Nodes: MatMul
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: float32 [N, 3, 4]
    b: float32 [4, M]

Outputs:
    y: float32 [N, 3, M]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return a @ b
