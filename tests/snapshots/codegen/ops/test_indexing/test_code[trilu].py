# Nodes: Trilu
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, N]

Outputs:
    y: float32 [N, N]
    z: float32 [N, N]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return x.triu(diagonal=1), x.tril()
