# Nodes: Col2Im
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 12, 20]

Outputs:
    y: float32 [N, 2, 4, 6]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.fold(x, output_size=(4, 6), kernel_size=(2, 3), padding=(1, 0))
