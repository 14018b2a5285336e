# Nodes: Slice
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 5, 6]

Outputs:
    y: float32 [?, 5, 3]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x[1:, :, :-1:2]
