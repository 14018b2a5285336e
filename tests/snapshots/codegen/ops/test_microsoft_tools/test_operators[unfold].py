# Nodes: SlidingWindows
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 7]

Outputs:
    y: float32 [N, 3, 3]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.unfold(-1, 3, 2)
