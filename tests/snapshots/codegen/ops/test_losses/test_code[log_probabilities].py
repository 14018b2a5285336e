# Nodes: Cast ClassLoss Softmax
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [2, 3, 2]
    t: int32 [2, 2]
    w: float32 [3]

Outputs:
    y: float32 [2, 2]
    p: float32 [2, 3, 2]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, x: Tensor, t: Tensor, w: Tensor) -> tuple[Tensor, Tensor]:
        x = x.log_softmax(dim=1)
        y = t.long()
        y = F.nll_loss(x, y, weight=w.detach(), ignore_index=2, reduction="none")
        return y, x
