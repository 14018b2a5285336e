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
        self.fc1 = nn.Linear(4, 4, bias=False)
        self.fc2 = nn.Linear(4, 4, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.fc1(x).tanh()
        return x + self.fc2(hidden)


class Model(nn.Module):
    """[batch, 4] -> [batch, 4]"""

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block() for _ in range(3))

    def forward(self, x0: Tensor) -> Tensor:
        x = x0
        for block in self.blocks:
            x = block(x)
        return x
