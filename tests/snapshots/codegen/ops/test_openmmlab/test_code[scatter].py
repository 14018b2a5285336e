# Nodes: Cast ScatterND
"""PyTorch version of an ONNX model (opset 11).

Inputs:
    x: float32 [3]
    i: int32 [1, 1]
    v: float32 [1]

Outputs:
    y: float32 [3]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, i: Tensor, v: Tensor) -> Tensor:
        return x.index_put(i.long().unbind(-1), v)
