# Nodes: Unfold
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, N, 3]

Outputs:
    y: float32 [2, ((N + -2) // 3) + 1, 3, 2]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.unfold(1, 2, 3)
