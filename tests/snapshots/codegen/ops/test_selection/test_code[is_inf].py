# Nodes: IsInf
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [4]

Outputs:
    y: bool [4]
    z: bool [4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return x.isinf(), x.isneginf()
