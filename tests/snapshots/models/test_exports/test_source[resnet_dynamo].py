# Nodes: ActivationInPlace AddInPlace Conv Linear MaxPool Reduce
"""PyTorch version of an ONNX model (pytorch, opset 18).

Inputs:
    image: float32 [batch, 3, 18, 18]

Outputs:
    output: float32 [batch, 5]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class BasicBlock(nn.Module):
    """[batch, in_channels, *, *] -> [batch, hidden_channels, *, *]"""

    def __init__(
        self,
        in_channels: int,
        hidden_channels: int,
        stride: int = 1,
        downsample: bool = False,
    ) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(
            in_channels, hidden_channels, kernel_size=3, stride=stride, padding=1
        )
        self.conv2 = nn.Conv2d(
            hidden_channels, hidden_channels, kernel_size=3, padding=1
        )
        self.downsample = (
            nn.Sequential(
                nn.Conv2d(in_channels, hidden_channels, kernel_size=1, stride=2)
            )
            if downsample
            else nn.Identity()
        )

    def forward(self, x: Tensor) -> Tensor:
        hidden = F.relu(self.conv1(x), inplace=True)
        return F.relu(self.conv2(hidden).add_(self.downsample(x)), inplace=True)


class Model(nn.Module):
    """[batch, 3, 18, 18] -> [batch, 5]"""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 2, kernel_size=3),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(kernel_size=2, stride=2),
        )
        self.layer1 = nn.Sequential(*(BasicBlock(2, 2) for _ in range(2)))
        self.layer2 = nn.Sequential(
            BasicBlock(2, 4, stride=2, downsample=True),
            *(BasicBlock(4, 4) for _ in range(2)),
        )
        self.layer3 = nn.Sequential(
            BasicBlock(4, 6, stride=2, downsample=True), BasicBlock(6, 6)
        )
        self.fc = nn.Linear(6, 5)

    def forward(self, image: Tensor) -> Tensor:
        x = self.layer1(self.stem(image))
        x = self.layer3(self.layer2(x)).mean(dim=(-1, -2))
        return self.fc(x)
