# Nodes: ActivationInPlace BatchNorm Binary ChannelsLast Conv GlobalAveragePool ScaleShift Unary
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, 6, 6]

Outputs:
    y: float32 [N, 2, 3, 3]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.a = nn.Parameter(torch.ones(1))
        self.b = nn.Parameter(torch.zeros(1))
        self.c = nn.Parameter(torch.ones(1))
        self.d = nn.Parameter(torch.zeros(1))


class Model(nn.Module):
    """[batch, 2, 6, 6] -> [batch, 2, 3, 3]"""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(2, 2, kernel_size=2, groups=2, bias=False)
        self.block = Block()
        self.conv2 = nn.Conv2d(2, 2, kernel_size=2, groups=2, bias=False)
        self.bn = nn.BatchNorm2d(2)
        self.conv3 = nn.Conv2d(2, 2, kernel_size=2, groups=2, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = self.conv(x.to(memory_format=torch.channels_last))
        x = F.hardswish(x.mul(self.block.a).add_(self.block.b), inplace=True)
        x = self.conv2(x.mul_(self.block.c).add_(self.block.d))
        x = F.relu(self.bn(x))
        x = self.conv3(x)
        return (x * (1.0 + F.adaptive_avg_pool2d(x, 1).sigmoid())).contiguous()
