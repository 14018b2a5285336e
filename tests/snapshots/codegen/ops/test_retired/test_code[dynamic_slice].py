# Nodes: Slice
"""PyTorch version of an ONNX model (opset 9).

Inputs:
    x: float32 [4, 5]
    a: int32 [2]
    b: int32 [2]

Outputs:
    y: float32 [?, ?]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, a: Tensor, b: Tensor) -> Tensor:
        size, size2 = a.tolist()
        size3, size4 = b.tolist()
        return x[size:size3, size2:size4]
