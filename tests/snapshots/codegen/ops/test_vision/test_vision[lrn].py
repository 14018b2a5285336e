# Nodes: LocalResponseNorm
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [N, 6, 3, 3]

Outputs:
    y: float32 [N, 6, 3, 3]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return F.local_response_norm(x, 3, alpha=0.5)
