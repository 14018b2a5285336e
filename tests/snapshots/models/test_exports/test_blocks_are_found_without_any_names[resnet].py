# Nodes: ActivationInPlace AddInPlace Conv Linear MaxPool Reduce
"""PyTorch version of an ONNX model (pytorch, opset 18).

Inputs:
    image: float32 [batch, 3, 18, 18]

Outputs:
    output: float32 [batch, 5]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class ConvReLU(nn.Module):
    """[batch, in_channels, *, *] -> [batch, out_channels, *, *]"""

    def __init__(
        self, in_channels: int, out_channels: int, stride: int = 1, padding: int = 0
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(
            in_channels, out_channels, kernel_size=3, stride=stride, padding=padding
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv(x), inplace=True)


class ResidualBlock(nn.Module):
    """[batch, in_channels, *, *] -> [batch, hidden_channels, *, *]"""

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        stride: int = 1,
        shortcut: bool = False,
    ) -> None:
        super().__init__()
        self.conv1 = ConvReLU(in_channels, hidden_channels, stride=stride, padding=1)
        self.conv2 = nn.Conv2d(
            hidden_channels, hidden_channels, kernel_size=3, padding=1
        )
        self.shortcut = (
            nn.Conv2d(in_channels, hidden_channels, kernel_size=1, stride=2)
            if shortcut
            else nn.Identity()
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv2(self.conv1(x)).add_(self.shortcut(x)), inplace=True)


class Model(nn.Module):
    """[batch, 3, 18, 18] -> [batch, 5]"""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(ConvReLU(3, 2), nn.MaxPool2d(kernel_size=2, stride=2))
        self.blocks = nn.Sequential(
            *(ResidualBlock(2, 2) for _ in range(2)),
            ResidualBlock(2, 4, stride=2, shortcut=True),
            *(ResidualBlock(4, 4) for _ in range(2)),
            ResidualBlock(4, 6, stride=2, shortcut=True),
            ResidualBlock(6, 6),
        )
        self.head = nn.Linear(6, 5)

    def forward(self, image: Tensor) -> Tensor:
        x = self.blocks(self.stem(image)).mean(dim=(-1, -2))
        return self.head(x)
