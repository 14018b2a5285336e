# Nodes: Reduce Reshape
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: bool [N, 3]

Outputs:
    y: bool [1]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.all(dim=(0, 1), keepdim=True).reshape(-1)
