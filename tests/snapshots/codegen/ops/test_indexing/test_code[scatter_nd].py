# Nodes: ScatterND
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3]
    i: int64 [2, 1]
    u: float32 [2, 3]

Outputs:
    y: float32 [N, 3]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, i: Tensor, u: Tensor) -> Tensor:
        return x.index_put(i.unbind(-1), u)
