# Nodes: DotProductAttention Reshape Transpose
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    q: float32 [4, 1, 8]
    memory_k: float32 [4, 2, 4, 4]
    memory_v: float32 [4, 2, 4, 4]

Outputs:
    y: float32 [4, 1, 8]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Model(nn.Module):
    def forward(self, q: Tensor, memory_k: Tensor, memory_v: Tensor) -> Tensor:
        query = q.reshape(4, 1, 2, 4).transpose(1, 2)
        x = F.scaled_dot_product_attention(query, memory_k, memory_v)
        return x.transpose(1, 2).reshape(4, 1, 8)
