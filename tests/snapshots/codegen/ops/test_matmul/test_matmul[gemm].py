# Nodes: Linear
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4]

Outputs:
    y: float32 [N, 3]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(4, 3)

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x)
