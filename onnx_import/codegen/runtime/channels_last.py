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

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        x = x.unsqueeze(2).contiguous(memory_format=torch.channels_last)
        weight, dilation = self.weight.unsqueeze(2), (1, *self.dilation)
        window = (1, *self.stride), (0, int(self.padding[0])), (0, *self.output_padding)
        x = F.conv_transpose2d(x, weight, self.bias, *window, self.groups, dilation)
        return x.squeeze(2)
