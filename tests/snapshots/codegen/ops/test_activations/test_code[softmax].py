# Nodes: Softmax
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3, 4]

Outputs:
    y: float32 [N, 3, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.softmax(dim=-1).log_softmax(dim=0)
