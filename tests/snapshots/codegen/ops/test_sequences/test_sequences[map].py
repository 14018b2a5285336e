# Nodes: Binary SequenceMap
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    s: list of float32 [?, 2]
    x: float32 [2]

Outputs:
    t: list of float32 [?, 2]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, s: list[Tensor], x: Tensor) -> list[Tensor]:
        return [item + x for item in s]
