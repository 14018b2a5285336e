# Nodes: ActivationInPlace Binary ChannelsLast Conv GlobalAveragePool Unary
"""PyTorch version of an ONNX model (opset 18).

Inputs:
    x: float32 [N, 4, 8, 8]

Outputs:
    47_: float32 [N, 8, 8, 8]
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class ConvAct(nn.Module):
    """[batch, in_channels, 8, 8] -> [batch, out_channels, 8, 8]"""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int,
        groups: int = 1,
        activation: Callable = F.hardswish,
    ) -> None:
        super().__init__()
        self.activation = activation
        self.conv = nn.Conv2d(
            in_channels,
            out_channels,
            kernel_size=kernel_size,
            padding=kernel_size // 2,
            groups=groups,
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.activation(self.conv(x))


class SqueezeExcite(nn.Module):
    """[batch, channels, 8, 8] -> [batch, channels, 8, 8]"""

    def __init__(self, channels: int, hidden_channels: int) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(channels, hidden_channels, kernel_size=1)
        self.expand = nn.Conv2d(hidden_channels, channels, kernel_size=1)

    def forward(self, x: Tensor) -> Tensor:
        hidden = F.relu(self.reduce(F.adaptive_avg_pool2d(x, 1)), inplace=True)
        return x * self.expand(hidden).sigmoid()


class InvertedResidual(nn.Module):
    """[batch, 8, 8, 8] -> [batch, 8, 8, 8]"""

    def __init__(
        self,
        hidden_channels: int,
        activation: Callable = F.hardswish,
        se_channels: int = 0,
        residual: bool = False,
    ) -> None:
        super().__init__()
        self.residual = residual
        self.expand = ConvAct(8, hidden_channels, 1, activation=activation)
        self.depthwise = ConvAct(
            hidden_channels,
            hidden_channels,
            3,
            groups=hidden_channels,
            activation=activation,
        )
        self.se = (
            SqueezeExcite(hidden_channels, se_channels)
            if se_channels
            else nn.Identity()
        )
        self.project = nn.Conv2d(hidden_channels, 8, kernel_size=1)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.depthwise(self.expand(x))
        hidden = self.project(self.se(hidden))
        return x + hidden if self.residual else hidden


class Model(nn.Module):
    """[batch, 4, 8, 8] -> [batch, 8, 8, 8]"""

    def __init__(self) -> None:
        super().__init__()
        self.stem = ConvAct(4, 8, 3, activation=F.relu_)
        self.blocks = nn.Sequential(
            InvertedResidual(16, activation=F.relu_),
            InvertedResidual(24, activation=F.relu_, residual=True),
            InvertedResidual(24, se_channels=6, residual=True),
            InvertedResidual(40, se_channels=12),
            InvertedResidual(48, se_channels=16, residual=True),
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x.to(memory_format=torch.channels_last))
        return self.blocks(x).contiguous()
