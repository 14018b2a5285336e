# Nodes: ActivationInPlace AddInPlace ChannelsLast Conv
"""PyTorch version of an ONNX model (opset 18).

Inputs:
    x: float32 [N, 4, 8, 8]

Outputs:
    small: float32 [N, 2, 4, 4]
    medium/boxes:0: float32 [N, 2, 2, 2]
    count: float32 [N, 2, 1, 1]
"""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def exportable(outputs: tuple) -> Any:
    """A plain tuple for torch.export, since it cannot save a named one."""
    return tuple(outputs) if torch.compiler.is_exporting() else outputs


class ConvReLU(nn.Module):
    """[batch, in_channels, *, *] -> [batch, out_channels, *, *]"""

    def __init__(self, in_channels: int, out_channels: int, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(
            in_channels, out_channels, kernel_size=3, stride=stride, padding=1
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv(x), inplace=True)


class ResidualBlock(nn.Module):
    """[batch, channels, *, *] -> [batch, channels, *, *]"""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv1 = ConvReLU(channels, channels)
        self.conv2 = nn.Conv2d(channels, channels, kernel_size=3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.conv2(self.conv1(x)).add_(x), inplace=True)


class Stage(nn.Sequential):
    """[batch, in_channels, *, *] -> [batch, out_channels, *, *]"""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(
            ConvReLU(in_channels, out_channels, stride=2),
            *(ResidualBlock(channels=out_channels) for _ in range(2)),
        )


class Head(nn.Sequential):
    """[batch, in_channels, *, *] -> [batch, 2, *, *]"""

    def __init__(self, in_channels: int) -> None:
        super().__init__(ConvReLU(in_channels, 12), nn.Conv2d(12, 2, kernel_size=1))


class ModelOutput(NamedTuple):
    small: Tensor
    medium_boxes_0: Tensor
    count_: Tensor


class Model(nn.Module):
    """[batch, 4, 8, 8] -> [batch, 2, 4, 4], [batch, 2, 2, 2], [batch, 2, 1, 1]"""

    def __init__(self) -> None:
        super().__init__()
        self.stem = ConvReLU(4, 8)
        self.stages = nn.ModuleList([Stage(8, 8), Stage(8, 16), Stage(16, 32)])
        self.heads = nn.ModuleList(
            Head(in_channels=in_channels) for in_channels in (8, 16, 32)
        )

    def forward(self, x: Tensor) -> ModelOutput:
        x = self.stem(x.to(memory_format=torch.channels_last))
        outputs = []
        for stage, head in zip(self.stages, self.heads):
            x = stage(x)
            outputs.append(head(x))
        small, x, count = outputs
        return exportable(ModelOutput(small.contiguous(), x.contiguous(), count))
