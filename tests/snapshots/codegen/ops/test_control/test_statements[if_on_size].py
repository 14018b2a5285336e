# Nodes: If Squeeze
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, N]

Outputs:
    y: float32 of unknown rank
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.squeeze(1) if x.shape[1] == 1 else x
