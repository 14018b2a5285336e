# Nodes: Binary
"""PyTorch version of an ONNX model (opset 8).

Inputs:
    x: float32 [N, 3, H, 7]

Outputs:
    y: float32 [N, 3, H, 7]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return 2.0 * x + 0.5
