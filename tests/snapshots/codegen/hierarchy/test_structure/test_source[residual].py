# Nodes: Binary ChannelsLast Conv Unary
"""PyTorch version of an ONNX model (opset 18).

Inputs:
    x: float32 [N, 4, 8, 8]

Outputs:
    28_: float32 [N, 32, 8, 8]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class ConvReLU(nn.Module):
    """[batch, in_channels, 8, 8] -> [batch, out_channels, 8, 8]"""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(in_channels, out_channels, kernel_size=3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv(x))


class ResidualBlock(nn.Module):
    """[batch, in_channels, 8, 8] -> [batch, hidden_channels, 8, 8]"""

    def __init__(
        self, in_channels: int, hidden_channels: int, shortcut: bool = False
    ) -> None:
        super().__init__()
        self.conv1 = ConvReLU(in_channels, hidden_channels)
        self.conv2 = nn.Conv2d(
            hidden_channels, hidden_channels, kernel_size=3, padding=1
        )
        self.shortcut = (
            nn.Conv2d(in_channels, hidden_channels, kernel_size=1)
            if shortcut
            else nn.Identity()
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv2(self.conv1(x)) + self.shortcut(x))


class Model(nn.Module):
    """[batch, 4, 8, 8] -> [batch, 32, 8, 8]"""

    def __init__(self) -> None:
        super().__init__()
        self.stem = ConvReLU(4, 8)
        self.blocks = nn.Sequential(
            *(ResidualBlock(8, 8) for _ in range(2)),
            ResidualBlock(8, 16, shortcut=True),
            ResidualBlock(16, 16),
            ResidualBlock(16, 32, shortcut=True),
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x.to(memory_format=torch.channels_last))
        return self.blocks(x).contiguous()
