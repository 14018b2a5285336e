# Nodes: NonZero
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: bool [N, 3]

Outputs:
    y: int64 [2, ?]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.nonzero().T
