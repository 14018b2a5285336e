# Nodes: WithNumber
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [H, W]

Outputs:
    y: float32 [H, W]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        batch, length = x.shape
        return x / (batch * length) / pow(length, 0.5) - batch / length
