# Nodes: Binary DotProductAttention LayerNorm Linear Unary
"""PyTorch version of an ONNX model (opset 18).

Inputs:
    x: float32 [N, 5, 16]

Outputs:
    68_: float32 [N, 5, 16]
"""

import torch.nn.functional as F
from torch import Tensor, nn


class Attention(nn.Module):
    """[batch, 5, 16] -> [batch, 5, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.q_proj = nn.Linear(16, 16, bias=False)
        self.k_proj = nn.Linear(16, 16, bias=False)
        self.v_proj = nn.Linear(16, 16, bias=False)
        self.o_proj = nn.Linear(16, 16, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        query = self.q_proj(x)
        key = self.k_proj(x)
        x = F.scaled_dot_product_attention(query, key, self.v_proj(x), scale=1.0)
        return self.o_proj(x)


class MLP(nn.Module):
    """[batch, 5, 16] -> [batch, 5, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.up_proj = nn.Linear(16, 16, bias=False)
        self.gate_proj = nn.Linear(16, 16, bias=False)
        self.down_proj = nn.Linear(16, 16, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = self.up_proj(x) * F.relu(self.gate_proj(x))
        return self.down_proj(x)


class TransformerBlock(nn.Module):
    """[batch, 5, 16] -> [batch, 5, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.attn_norm = nn.LayerNorm(16, bias=False)
        self.attn = Attention()
        self.mlp_norm = nn.LayerNorm(16, bias=False)
        self.mlp = MLP()

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attn(self.attn_norm(x))
        return x + self.mlp(self.mlp_norm(x))


class Model(nn.Module):
    """[batch, 5, 16] -> [batch, 5, 16]"""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(16, 16, bias=False)
        self.block = TransformerBlock()

    def forward(self, x: Tensor) -> Tensor:
        x = self.linear(x)
        for _ in range(4):
            x = self.block(x)
        return x
