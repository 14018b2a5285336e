# Nodes: ActivationInPlace Binary ChannelsLast Conv GlobalAveragePool Unary
"""PyTorch version of an ONNX model (opset 18).

Inputs:
    x: float32 [N, 4, 8, 8]

Outputs:
    44_: float32 [N, 4, 8, 8]
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Unit(nn.Sequential):
    """[batch, in_channels, 8, 8] -> [batch, out_channels, 8, 8]"""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int,
        activation: Callable,
        groups: int = 1,
    ) -> None:
        super().__init__(
            nn.Conv2d(
                in_channels,
                out_channels,
                kernel_size=kernel_size,
                padding=kernel_size // 2,
                groups=groups,
            ),
            activation,
        )


class Gate(nn.Module):
    """[batch, channels, 8, 8] -> [batch, channels, 8, 8]"""

    def __init__(self, channels: int, hidden_channels: int) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(channels, hidden_channels, kernel_size=1)
        self.expand = nn.Conv2d(hidden_channels, channels, kernel_size=1)

    def forward(self, x: Tensor) -> Tensor:
        hidden = F.relu(self.reduce(F.adaptive_avg_pool2d(x, 1)), inplace=True)
        return x * self.expand(hidden).sigmoid()


class Body(nn.Sequential):
    """[batch, 4, 8, 8] -> [batch, 4, 8, 8]"""

    def __init__(
        self,
        hidden_channels: int,
        activation: Callable,
        kernel_size: int,
        first: bool = False,
        se_channels: int = 0,
    ) -> None:
        super().__init__(
            *([Unit(4, hidden_channels, 1, activation=activation)] if first else []),
            Unit(
                hidden_channels,
                hidden_channels,
                kernel_size,
                activation=activation,
                groups=hidden_channels,
            ),
            *([Gate(hidden_channels, se_channels)] if se_channels else []),
            nn.Conv2d(hidden_channels, 4, kernel_size=1),
        )


class Mobile(nn.Module):
    """[batch, 4, 8, 8] -> [batch, 4, 8, 8]"""

    def __init__(
        self,
        hidden_channels: int,
        activation: Callable,
        kernel_size: int,
        first: bool = False,
        se_channels: int = 0,
        residual: bool = False,
    ) -> None:
        super().__init__()
        self.residual = residual
        self.body = Body(
            hidden_channels,
            activation=activation,
            kernel_size=kernel_size,
            first=first,
            se_channels=se_channels,
        )

    def forward(self, x: Tensor) -> Tensor:
        body = self.body(x)
        return x + body if self.residual else body


class Model(nn.Module):
    """[batch, 4, 8, 8] -> [batch, 4, 8, 8]"""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(4, 4, kernel_size=3, padding=1)
        # hidden_channels, activation, kernel_size, first, se_channels, residual
        settings = [
            (4, nn.ReLU(inplace=True), 3, False, 0, True),
            (16, nn.ReLU(inplace=True), 3, True, 0, False),
            (24, nn.Hardswish(inplace=True), 5, True, 10, True),
            (40, nn.Hardswish(inplace=True), 3, True, 12, True),
            (48, nn.ReLU(inplace=True), 5, True, 14, False),
        ]
        self.blocks = nn.ModuleList(Mobile(*row) for row in settings)

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x.to(memory_format=torch.channels_last))
        for block in self.blocks:
            x = block(x)
        return x.contiguous()
