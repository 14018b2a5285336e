# Nodes: Binary Cast Concat DotProductAttention Gather Linear RMSNorm Range Reshape Slice Swish Transpose Unary Unsqueeze Where
"""PyTorch version of an ONNX model (pytorch, opset 18).

Inputs:
    ids: int64 [batch, length]
    past.0.key: float32 [batch, 2, past, 4]
    past.0.value: float32 [batch, 2, past, 4]
    past.1.key: float32 [batch, 2, past, 4]
    past.1.value: float32 [batch, 2, past, 4]
    past.2.key: float32 [batch, 2, past, 4]
    past.2.value: float32 [batch, 2, past, 4]

Outputs:
    logits: float32 [batch, length, 30]
    present.0.key: float32 [batch, 2, past + length, 4]
    present.0.value: float32 [batch, 2, length + past, 4]
    present.1.key: float32 [batch, 2, past + length, 4]
    present.1.value: float32 [batch, 2, length + past, 4]
    present.2.key: float32 [batch, 2, past + length, 4]
    present.2.value: float32 [batch, 2, length + past, 4]
"""

import itertools

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class LlamaAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj = nn.Linear(16, 16, bias=False)
        self.k_proj = nn.Linear(16, 8, bias=False)
        self.v_proj = nn.Linear(16, 8, bias=False)
        self.o_proj = nn.Linear(16, 16, bias=False)

    def forward(
        self,
        x: Tensor,
        past_key: Tensor,
        past_value: Tensor,
        cos: Tensor,
        sin: Tensor,
        mask: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        q = self.q_proj(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        query = q * cos + torch.cat([-q[..., 2:], q[..., :2]], dim=-1) * sin
        k = self.k_proj(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        k = k * cos + torch.cat([-k[..., 2:], k[..., :2]], dim=-1) * sin
        key = torch.cat([past_key, k], dim=2)
        x = self.v_proj(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        value = torch.cat([past_value, x], dim=2)
        x = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
        return self.o_proj(x.transpose(1, 2).flatten(2)), key, value


class LlamaLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.input_norm = nn.RMSNorm(16, eps=1e-06)
        self.self_attn = LlamaAttention()
        self.mlp_norm = nn.RMSNorm(16, eps=1e-06)
        self.gate_proj = nn.Linear(16, 24, bias=False)
        self.up_proj = nn.Linear(16, 24, bias=False)
        self.down_proj = nn.Linear(24, 16, bias=False)

    def forward(
        self,
        x: Tensor,
        past_key: Tensor,
        past_value: Tensor,
        cos: Tensor,
        sin: Tensor,
        mask: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        normed = self.input_norm(x)
        self_attn, key, value = self.self_attn(
            normed, past_key, past_value, cos, sin, mask
        )
        x = x + self_attn
        normed = self.mlp_norm(x)
        gate = F.silu(self.gate_proj(normed)) * self.up_proj(normed)
        return x + self.down_proj(gate), key, value


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.inv_freq = nn.Buffer(torch.tensor([1.0, 0.01]))
        self.embed_tokens = nn.Embedding(30, 16)
        self.layers = nn.ModuleList(LlamaLayer() for _ in range(3))

    def forward(
        self,
        ids: Tensor,
        past_0_key: Tensor,
        past_0_value: Tensor,
        past_1_key: Tensor,
        past_1_value: Tensor,
        past_2_key: Tensor,
        past_2_value: Tensor,
    ) -> tuple[Tensor, ...]:
        length = ids.shape[1]
        past = past_1_key.shape[2]
        x = torch.arange(length, device=ids.device) + past
        y = x.float().unsqueeze(1) * self.inv_freq
        y = torch.cat([y, y], dim=-1)
        mask = torch.arange(length + past, device=ids.device) <= x.unsqueeze(1)
        cos = y.cos().to(past_0_key.dtype).unsqueeze(0)
        sin = y.sin().to(past_0_key.dtype).unsqueeze(0)
        mask = torch.full_like(
            mask, torch.finfo(past_0_key.dtype).min, dtype=past_0_key.dtype
        ).masked_fill(mask, 0.0)
        x = self.embed_tokens(ids)
        past_keys = [past_0_key, past_1_key, past_2_key]
        past_values = [past_0_value, past_1_value, past_2_value]
        new_keys = []
        new_values = []
        for layer, past_key, past_value in zip(self.layers, past_keys, past_values):
            x, key, value = layer(x, past_key, past_value, cos, sin, mask)
            new_keys.append(key)
            new_values.append(value)
        logits = F.linear(x, self.embed_tokens.weight)
        return logits, *itertools.chain(*zip(new_keys, new_values))
