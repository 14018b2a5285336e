# Nodes: Binary Linear Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x0: float32 [N, 4]

Outputs:
    x3: float32 [N, 4]
"""

from torch import Tensor, nn


class Block(nn.Module):
    """[batch, 4] -> [batch, 4]"""

    def __init__(self) -> None:
        super().__init__()
        self.up = nn.Linear(4, 4, bias=False)
        self.down = nn.Linear(4, 4, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        up = self.up(x).tanh()
        return x + self.down(up)


class Model(nn.Module):
    """[batch, 4] -> [batch, 4]"""

    def __init__(self) -> None:
        super().__init__()
        self.h = nn.ModuleList(Block() for _ in range(3))

    def forward(self, x0: Tensor) -> Tensor:
        x = x0
        for layer in self.h:
            x = layer(x)
        return x
