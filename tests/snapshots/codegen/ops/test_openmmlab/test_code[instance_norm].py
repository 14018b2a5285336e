# Nodes: InstanceNorm
"""PyTorch version of an ONNX model (opset 11).

Inputs:
    x: float32 [N, 3, 4, 4]

Outputs:
    y: float32 [N, 3, 4, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.InstanceNorm2d(3, eps=0.01, affine=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x)
