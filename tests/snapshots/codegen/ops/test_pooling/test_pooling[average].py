# Nodes: AveragePool
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 2, H, W]

Outputs:
    y: float32 [N, 2, H, W]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        x = F.avg_pool2d(
            x,
            kernel_size=3,
            stride=1,
            padding=1,
            ceil_mode=True,
            count_include_pad=False,
        )
        return x
