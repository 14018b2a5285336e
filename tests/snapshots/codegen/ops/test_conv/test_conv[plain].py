# Nodes: Conv
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4, H, W]

Outputs:
    y: float32 [N, 6, ?, ?]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(4, 6, kernel_size=3, stride=2, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x)
