# Nodes: Expand
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 1]
    like: float32 [M, 1, 4]

Outputs:
    y: float32 [M, N, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, like: Tensor) -> Tensor:
        return x.expand(like.shape[0], -1, 4)
