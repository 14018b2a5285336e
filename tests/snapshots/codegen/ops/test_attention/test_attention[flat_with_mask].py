# Nodes: DotProductAttention Reshape Transpose
"""PyTorch version of an ONNX model (opset 23).

Inputs:
    q: float32 [B, S, 8]
    k: float32 [B, T, 8]
    v: float32 [B, T, 8]
    mask: float32 [S, T]

Outputs:
    y: float32 [B, S, 8]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
        query = q.unflatten(-1, (2, 4)).transpose(1, 2)
        key = k.unflatten(-1, (2, 4)).transpose(1, 2)
        value = v.unflatten(-1, (2, 4)).transpose(1, 2)
        x = F.scaled_dot_product_attention(query, key, value, mask, scale=0.3)
        return x.transpose(1, 2).flatten(2)
