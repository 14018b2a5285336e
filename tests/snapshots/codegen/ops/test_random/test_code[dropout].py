# Nodes: Dropout
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 50]

Outputs:
    y: float32 [N, 50]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.25)

    def forward(self, x: Tensor) -> Tensor:
        return self.dropout(x)
