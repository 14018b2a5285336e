# Nodes: DotProductAttention
"""PyTorch version of an ONNX model (opset 23).

Inputs:
    q: float32 [B, 4, S, 8]
    k: float32 [B, 2, S, 8]
    v: float32 [B, 2, S, 8]

Outputs:
    y: float32 [B, 4, S, 8]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
