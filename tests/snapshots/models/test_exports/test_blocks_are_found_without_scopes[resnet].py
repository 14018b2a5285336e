# Nodes: ActivationInPlace AddInPlace Conv Linear MaxPool Reduce
"""PyTorch version of an ONNX model (pytorch, opset 18).

Inputs:
    image: float32 [batch, 3, 18, 18]

Outputs:
    output: float32 [batch, 5]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class ResidualBlock(nn.Module):
    """[batch, channels, *, *] -> [batch, channels, *, *]"""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, channels, kernel_size=3, padding=1)
        self.conv2 = nn.Conv2d(channels, channels, kernel_size=3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        hidden = F.relu(self.conv1(x), inplace=True)
        return F.relu(self.conv2(hidden).add_(x), inplace=True)


class ResidualBlockWithDownsample(nn.Module):
    """[batch, in_channels, *, *] -> [batch, hidden_channels, *, *]"""

    def __init__(self, in_channels: int, hidden_channels: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(
            in_channels, hidden_channels, kernel_size=3, stride=2, padding=1
        )
        self.conv2 = nn.Conv2d(
            hidden_channels, hidden_channels, kernel_size=3, padding=1
        )
        self.downsample = nn.ModuleList(
            [nn.Conv2d(in_channels, hidden_channels, kernel_size=1, stride=2)]
        )

    def forward(self, x: Tensor) -> Tensor:
        hidden = F.relu(self.conv1(x), inplace=True)
        return F.relu(self.conv2(hidden).add_(self.downsample[0](x)), inplace=True)


class Model(nn.Module):
    """[batch, 3, 18, 18] -> [batch, 5]"""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.ModuleList([nn.Conv2d(3, 2, kernel_size=3)])
        self.layer1 = nn.ModuleList(ResidualBlock(channels=2) for _ in range(2))
        self.layer2 = nn.ModuleList(
            [
                ResidualBlockWithDownsample(2, 4),
                *(ResidualBlock(channels=4) for _ in range(2)),
            ]
        )
        self.layer3 = nn.ModuleList(
            [ResidualBlockWithDownsample(4, 6), ResidualBlock(channels=6)]
        )
        self.fc = nn.Linear(6, 5)

    def forward(self, image: Tensor) -> Tensor:
        x = F.relu(self.stem[0](image), inplace=True)
        x = F.max_pool2d(x, kernel_size=2, stride=2)
        for layer in self.layer1:
            x = layer(x)
        for layer in self.layer2:
            x = layer(x)
        for layer in self.layer3:
            x = layer(x)
        return self.fc(x.mean(dim=(-1, -2)))
