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


class BertAttention(nn.Module):
    """[batch, length, 16], [batch, 1, 1, length] -> [batch, length, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Linear(16, 16)
        self.key = nn.Linear(16, 16)
        self.value = nn.Linear(16, 16)
        self.dense = nn.Linear(16, 16)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        batch, length, _ = x.shape
        query = self.query(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        key = self.key(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        value = self.value(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        x = F.scaled_dot_product_attention(query, key, value, mask)
        return self.dense(x.transpose(1, 2).reshape(batch, length, 16))


class MLP(nn.Sequential):
    """[batch, length, 16] -> [batch, length, 16]"""

    def __init__(self) -> None:
        super().__init__(nn.Linear(16, 24), nn.GELU(), nn.Linear(24, 16))


class BertLayer(nn.Module):
    """[batch, length, 16], [batch, 1, 1, length] -> [batch, length, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.attention = BertAttention()
        self.norm1 = nn.LayerNorm(16)
        self.mlp = MLP()
        self.norm2 = nn.LayerNorm(16)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        x = self.norm1(x + self.attention(x, mask))
        return self.norm2(x + self.mlp(x))


class Model(nn.Module):
    """[batch, length], [batch, length] -> [batch, length, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(30, 16)
        self.positions = nn.Embedding(20, 16)
        self.layers = nn.ModuleList(BertLayer() for _ in range(3))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        x = self.words(ids)
        x = x + self.positions(torch.arange(ids.shape[1], device=ids.device))
        mask = (1.0 - mask[:, None, None].to(x.dtype)) * torch.finfo(x.dtype).min
        for layer in self.layers:
            x = layer(x, mask)
        return x
