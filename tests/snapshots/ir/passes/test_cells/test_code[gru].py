# Nodes: GRUCell
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 4]
    h: float32 [N, 3]

Outputs:
    y: float32 [N, 3]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cell = nn.GRUCell(4, 3)

    def forward(self, x: Tensor, h: Tensor) -> Tensor:
        return self.cell(x, h)
