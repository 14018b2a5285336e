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


class Attention(nn.Module):
    """[batch, length, 16], [batch, 1, 1, length] -> [batch, length, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.q_proj = nn.Linear(16, 16)
        self.k_proj = nn.Linear(16, 16)
        self.v_proj = nn.Linear(16, 16)
        self.o_proj = nn.Linear(16, 16)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        batch, length, _ = x.shape
        query = self.q_proj(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        key = self.k_proj(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        value = self.v_proj(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        x = F.scaled_dot_product_attention(query, key, value, mask)
        return self.o_proj(x.transpose(1, 2).reshape(batch, length, 16))


class MLP(nn.Module):
    """[batch, length, 16] -> [batch, length, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.fc1 = nn.Linear(16, 24)
        self.fc2 = nn.Linear(24, 16)

    def forward(self, x: Tensor) -> Tensor:
        x = F.gelu(self.fc1(x))
        return self.fc2(x)


class TransformerBlock(nn.Module):
    """[batch, length, 16], [batch, 1, 1, length] -> [batch, length, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.attn = Attention()
        self.post_attn_norm = nn.LayerNorm(16)
        self.mlp = MLP()
        self.post_mlp_norm = nn.LayerNorm(16)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        x = self.post_attn_norm(x + self.attn(x, mask))
        return self.post_mlp_norm(x + self.mlp(x))


class Model(nn.Module):
    """[batch, length], [batch, length] -> [batch, length, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(nn.init.normal_(torch.empty(30, 16), std=0.02))
        self.embedding = nn.Embedding(20, 16)
        self.blocks = nn.ModuleList(TransformerBlock() for _ in range(3))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        x = self.table[ids]
        x = x + self.embedding(torch.arange(ids.shape[1], device=ids.device))
        mask = (1.0 - mask[:, None, None].to(x.dtype)) * torch.finfo(x.dtype).min
        for block in self.blocks:
            x = block(x, mask)
        return x
