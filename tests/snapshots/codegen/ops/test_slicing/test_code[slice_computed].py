# Nodes: Slice
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 5]
    end: int64 [1]

Outputs:
    y: float32 [N, ?]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, end: Tensor) -> Tensor:
        return x[:, 1 : end.item()]
