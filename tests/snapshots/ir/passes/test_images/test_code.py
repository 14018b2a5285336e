# Nodes: ChannelShuffle
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 12, 5, 4]

Outputs:
    y: float32 [N, 12, 5, 4]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.channel_shuffle(x, groups=2)
