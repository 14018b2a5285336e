# Nodes: ActivationInPlace ChannelsLast Concat Conv
"""PyTorch version of an ONNX model (opset 18).

Inputs:
    x: float32 [N, 4, 8, 8]

Outputs:
    43_: float32 [N, 18, 4, 4]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class ConvReLU(nn.Module):
    """[batch, in_channels, *, *] -> [batch, out_channels, *, *]"""

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: int, stride: int = 1
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(
            in_channels,
            out_channels,
            kernel_size=kernel_size,
            stride=stride,
            padding=kernel_size // 2,
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv(x), inplace=True)


class DenseLayer(nn.Module):
    """[batch, in_channels, *, *] -> [batch, 2, *, *]"""

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.conv1 = ConvReLU(in_channels, 6, 1)
        self.conv2 = nn.Conv2d(6, 2, kernel_size=3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv2(self.conv1(x))


class DenseBlock(nn.Module):
    """[batch, in_channels, *, *] -> [batch, out_channels, *, *]"""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            DenseLayer(in_channels=channels)
            for channels in range(in_channels, out_channels, 2)
        )

    def forward(self, x: Tensor) -> Tensor:
        features = [x]
        for block in self.blocks:
            features.append(block(torch.cat(features, dim=1)))
        return torch.cat(features, dim=1)


class Model(nn.Module):
    """[batch, 4, 8, 8] -> [batch, 18, 4, 4]"""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.Sequential(
            nn.Sequential(ConvReLU(4, 8, 3), DenseBlock(8, 16)),
            nn.Sequential(ConvReLU(16, 6, 3, stride=2), DenseBlock(6, 18)),
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.stages(x.to(memory_format=torch.channels_last)).contiguous()
