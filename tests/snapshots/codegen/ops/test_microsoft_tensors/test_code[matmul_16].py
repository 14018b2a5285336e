# Nodes: Cast MatMul
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    a: int16 [N, 3]
    b: int16 [3, 4]

Outputs:
    y: int32 [N, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, a: Tensor, b: Tensor) -> Tensor:
        return a.int() @ b.int()
