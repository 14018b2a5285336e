# Nodes: InstanceNorm
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4, 3, W]

Outputs:
    y: float32 [N, 4, 3, W]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.InstanceNorm2d(4, affine=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x)
