# Nodes: Linear Loop
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    n: int64 []
    x: float32 [2, 3]

Outputs:
    y: float32 [2, 3]
"""

from torch import Tensor, nn


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(3, 3, bias=False)

    def forward(self, n: Tensor, x: Tensor) -> Tensor:
        state = x
        for _ in range(n.item()):
            state = self.linear(state)
        return state
