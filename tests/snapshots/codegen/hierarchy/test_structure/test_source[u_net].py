# Nodes: ChannelsLast Concat Conv Resize Unary
"""PyTorch version of an ONNX model (opset 18).

Inputs:
    x: float32 [N, 4, 8, 8]

Outputs:
    24_: float32 [N, 2, 8, 8]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class ConvReLU(nn.Module):
    """[batch, in_channels, *, *] -> [batch, out_channels, *, *]"""

    def __init__(self, in_channels: int, out_channels: int, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(
            in_channels, out_channels, kernel_size=3, stride=stride, padding=1
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv(x))


class Up(nn.Module):
    """[batch, *, *, *], [batch, *, *, *] -> [batch, 4, *, *]"""

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.conv1 = ConvReLU(in_channels, 8)
        self.conv2 = ConvReLU(8, 4)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        x = torch.cat([F.interpolate(x, scale_factor=2, mode="nearest"), y], dim=1)
        return self.conv2(self.conv1(x))


class Model(nn.Module):
    """[batch, 4, 8, 8] -> [batch, 2, 8, 8]"""

    def __init__(self) -> None:
        super().__init__()
        self.conv = ConvReLU(4, 4)
        self.stages = nn.ModuleList(
            [
                nn.Sequential(ConvReLU(4, 8, stride=2), ConvReLU(8, 8)),
                nn.Sequential(ConvReLU(8, 8, stride=2), ConvReLU(8, 8), ConvReLU(8, 8)),
            ]
        )
        self.up = nn.ModuleList([Up(in_channels=16), Up(in_channels=8)])
        self.head = nn.Conv2d(4, 2, kernel_size=1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.conv(x.to(memory_format=torch.channels_last))
        hidden = self.stages[0](x)
        hidden2 = self.stages[1](hidden)
        for layer, y in zip(self.up, [hidden, x]):
            hidden2 = layer(hidden2, y)
        return self.head(hidden2).contiguous()
