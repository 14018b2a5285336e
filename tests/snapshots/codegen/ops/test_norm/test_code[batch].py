# Nodes: BatchNorm
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4, H, W]

Outputs:
    y: float32 [N, 4, H, W]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bn = nn.BatchNorm2d(4, eps=0.001, momentum=0.01)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn(x)
