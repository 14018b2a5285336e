# Nodes: MaxPool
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
        x = F.max_pool2d(
            F.pad(x, (2, 0, 0, 1), value=-float("inf")), kernel_size=(2, 3), stride=1
        )
        return x
