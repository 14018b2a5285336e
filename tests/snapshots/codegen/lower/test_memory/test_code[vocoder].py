# Nodes: AddInPlace ChannelsLastConv ChannelsLastConvTranspose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, L]

Outputs:
    y: float32 [N, 2, ?]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class ChannelsLastConv1d(nn.Conv1d):
    """Runs as a 2-d convolution, whose channels-last form is faster on long signals."""

    def forward(self, x: Tensor) -> Tensor:
        x = x.unsqueeze(2).contiguous(memory_format=torch.channels_last)
        window = (1, *self.stride), (0, int(self.padding[0])), (1, *self.dilation)
        x = F.conv2d(x, self.weight.unsqueeze(2), self.bias, *window, self.groups)
        return x.squeeze(2)


class ChannelsLastConvTranspose1d(nn.ConvTranspose1d):
    """Runs as a 2-d convolution, whose channels-last form is faster on long signals."""

    def forward(self, x: Tensor) -> Tensor:
        x = x.unsqueeze(2).contiguous(memory_format=torch.channels_last)
        weight, dilation = self.weight.unsqueeze(2), (1, *self.dilation)
        window = (1, *self.stride), (0, int(self.padding[0])), (0, *self.output_padding)
        x = F.conv_transpose2d(x, weight, self.bias, *window, self.groups, dilation)
        return x.squeeze(2)


class ResidualBlock(nn.Module):
    """[batch, 3, *] -> [batch, 3, *]"""

    def __init__(self) -> None:
        super().__init__()
        self.conv = ChannelsLastConv1d(
            3, 3, kernel_size=3, padding=2, dilation=2, bias=False
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x).add_(x)


class Model(nn.Module):
    """[batch, 2, *] -> [batch, 2, *]"""

    def __init__(self) -> None:
        super().__init__()
        self.stem = ChannelsLastConvTranspose1d(
            2, 3, kernel_size=4, stride=2, padding=1, output_padding=1, bias=False
        )
        self.block = ResidualBlock()
        self.conv = ChannelsLastConv1d(3, 2, kernel_size=3, stride=2, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = self.block(self.stem(x))
        return self.conv(x).contiguous()
