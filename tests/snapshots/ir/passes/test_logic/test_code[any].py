# Nodes: Reduce
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: bool [N, 3]

Outputs:
    y: bool [N]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.any(dim=-1)
