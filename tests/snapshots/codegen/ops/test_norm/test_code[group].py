# Nodes: GroupNorm
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4, H]

Outputs:
    y: float32 [N, 4, H]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.GroupNorm(2, 4)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x)
