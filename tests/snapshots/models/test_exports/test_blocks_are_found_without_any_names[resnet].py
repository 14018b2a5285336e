# Nodes: ActivationInPlace Binary Conv Linear MaxPool Reduce Squeeze
"""PyTorch version of an ONNX model (pytorch, opset 18).

Inputs:
    image: float32 [batch, 3, 18, 18]

Outputs:
    output: float32 [batch, 5]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, kernel_size=3, padding=1)
        self.conv2 = nn.Conv2d(channels, channels, kernel_size=3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        hidden = F.relu(self.conv(x), inplace=True)
        return F.relu(self.conv2(hidden) + x, inplace=True)


class ResidualBlock2(nn.Module):
    def __init__(self, in_channels: int, hidden_channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(
            in_channels, hidden_channels, kernel_size=3, stride=2, padding=1
        )
        self.conv2 = nn.Conv2d(
            hidden_channels, hidden_channels, kernel_size=3, padding=1
        )
        self.conv3 = nn.Conv2d(in_channels, hidden_channels, kernel_size=1, stride=2)

    def forward(self, x: Tensor) -> Tensor:
        hidden = F.relu(self.conv(x), inplace=True)
        return F.relu(self.conv2(hidden) + self.conv3(x), inplace=True)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(3, 2, kernel_size=3)
        self.blocks = nn.ModuleList(
            [
                *(ResidualBlock(channels=2) for _ in range(2)),
                ResidualBlock2(2, 4),
                *(ResidualBlock(channels=4) for _ in range(2)),
                ResidualBlock2(4, 6),
                ResidualBlock(channels=6),
            ]
        )
        self.linear = nn.Linear(6, 5)

    def forward(self, image: Tensor) -> Tensor:
        x = F.relu(self.conv(image), inplace=True)
        x = F.max_pool2d(x, kernel_size=2, stride=2)
        for block in self.blocks:
            x = block(x)
        return self.linear(x.mean(dim=(-1, -2), keepdim=True).squeeze((2, 3)))
