# Nodes: Binary Cast DotProductAttention Gather Gelu LayerNorm Linear Range Reshape Transpose Unsqueeze
"""PyTorch version of an ONNX model (pytorch, opset 18).

Inputs:
    ids: int64 [batch, length]
    mask: int64 [batch, length]

Outputs:
    output: float32 [batch, length, 16]
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class TransformerBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(16, 16)
        self.linear2 = nn.Linear(16, 16)
        self.linear3 = nn.Linear(16, 16)
        self.linear4 = nn.Linear(16, 16)
        self.norm = nn.LayerNorm(16)
        self.linear5 = nn.Linear(16, 24)
        self.linear6 = nn.Linear(24, 16)
        self.norm2 = nn.LayerNorm(16)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        batch, length, _ = x.shape
        query = self.linear(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        key = self.linear2(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        value = self.linear3(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        y = F.scaled_dot_product_attention(query, key, value, mask)
        x = x + self.linear4(y.transpose(1, 2).reshape(batch, length, 16))
        x = self.norm(x)
        hidden = F.gelu(self.linear5(x))
        return self.norm2(x + self.linear6(hidden))


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.normal_(torch.empty(30, 16), std=0.02))
        self.embedding = nn.Embedding(20, 16)
        self.blocks = nn.ModuleList(TransformerBlock() for _ in range(3))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        x = self.weight[ids]
        x = x + self.embedding(torch.arange(ids.shape[1], device=ids.device))
        mask = (1.0 - mask[:, None, None].to(x.dtype)) * torch.finfo(x.dtype).min
        for block in self.blocks:
            x = block(x, mask)
        return x
