# Nodes: Softmax
"""PyTorch version of an ONNX model (opset 11).

Inputs:
    x: float32 [N, 3, 4]

Outputs:
    y: float32 [N, 3, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.flatten(1).softmax(dim=-1).reshape_as(x)
