# Nodes: Cast GatherND
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [3, 4]
    i: int32 [2, 2]

Outputs:
    y: float32 [2]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, i: Tensor) -> Tensor:
        return x[i.long().unbind(-1)]
