# Nodes: Clip
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N]
    b: float32 []

Outputs:
    y: float32 [N]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, b: Tensor) -> Tensor:
        return x.clamp(min=-0.5).clamp(max=b)
