# Nodes: Slice
"""PyTorch version of an ONNX model (opset 8).

Inputs:
    x: float32 [N, 3, H, 7]

Outputs:
    y: float32 [N, 3, ?, 3]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x[..., 2:, 1:-3]
