# Nodes: LayerNorm
"""PyTorch version of an ONNX model (opset 9).

Inputs:
    x: float32 [N, 4]

Outputs:
    y: float32 [N, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(4, eps=0.001)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x)
