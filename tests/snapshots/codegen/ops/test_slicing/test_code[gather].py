# Nodes: Gather
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 20, 3]
    i: int64 [M]

Outputs:
    a: float32 [N, M, 3]
    b: float32 [N, 20]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, i: Tensor) -> tuple[Tensor, Tensor]:
        return x[:, i], x[..., -1]
