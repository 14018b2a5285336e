# Nodes: DynamicReduce
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 3]
    axes: int64 [K]

Outputs:
    y: float32 [?, ?]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, axes: Tensor) -> Tensor:
        axes = axes.tolist()
        return x.sum(dim=axes, keepdim=True) if axes else x
