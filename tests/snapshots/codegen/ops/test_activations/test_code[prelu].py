# Nodes: PRelu
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 3, 4]

Outputs:
    y: float32 [N, 3, 4]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.prelu = nn.PReLU(num_parameters=3)

    def forward(self, x: Tensor) -> Tensor:
        return self.prelu(x)
