# Nodes: Split
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 6]

Outputs:
    a: float32 [N, 3]
    b: float32 [N, 3]
    c: float32 [N, 2]
    d: float32 [N, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        y, z = x.chunk(2, dim=1)
        x, x2 = x.split((2, 4), dim=-1)
        return y, z, x, x2
