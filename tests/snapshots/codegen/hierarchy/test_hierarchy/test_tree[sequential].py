# Nodes: Linear Softmax Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    features: float32 [N, 4]

Outputs:
    y: float32 [N, 2]
"""

from torch import Tensor, nn


class Model(nn.Sequential):
    def __init__(self) -> None:
        super().__init__(
            nn.Linear(4, 3, bias=False),
            nn.ReLU(),
            nn.Identity(),
            nn.Linear(3, 2, bias=False),
            nn.Softmax(dim=-1),
        )

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features)
