# Nodes: Compress
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4]
    keep: bool [4]

Outputs:
    y: float32 [N, ?]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, keep: Tensor) -> Tensor:
        return x[:, keep]
