# Nodes: LayerNorm
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3, 4]

Outputs:
    y: float32 [N, 3, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(4, eps=1e-12)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x)
