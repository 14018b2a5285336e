# Nodes: SliceAssignment
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, M]

Outputs:
    y: float32 [N, M]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        x = x.clone()
        x[:, -1] = 7.0
        return x
