# Nodes: DotProductAttention
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    q: float32 [1, 6, 3, 4]
    k0: float32 [1, 2, 5, 4]
    v0: float32 [1, 2, 5, 4]

Outputs:
    y: float32 [1, 6, 3, 4]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, q: Tensor, k0: Tensor, v0: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(q, k0, v0, enable_gqa=True)
