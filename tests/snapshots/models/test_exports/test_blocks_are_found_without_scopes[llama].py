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


class LmHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.normal_(torch.empty(30, 16), std=0.02))

    def forward(self, ids: Tensor) -> Tensor:
        return self.weight[ids]


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.input_norm = nn.RMSNorm(16, eps=1e-06)
        self.linear = nn.Linear(16, 16, bias=False)
        self.linear2 = nn.Linear(16, 8, bias=False)
        self.linear3 = nn.Linear(16, 8, bias=False)
        self.linear4 = nn.Linear(16, 16, bias=False)
        self.mlp_norm = nn.RMSNorm(16, eps=1e-06)
        self.linear5 = nn.Linear(16, 24, bias=False)
        self.linear6 = nn.Linear(16, 24, bias=False)
        self.linear7 = nn.Linear(24, 16, bias=False)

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
        hidden = self.linear(normed).unflatten(-1, (-1, 4)).transpose(1, 2)
        query = (
            hidden * cos + torch.cat([-hidden[..., 2:], hidden[..., :2]], dim=-1) * sin
        )
        hidden = self.linear2(normed).unflatten(-1, (-1, 4)).transpose(1, 2)
        hidden = (
            hidden * cos + torch.cat([-hidden[..., 2:], hidden[..., :2]], dim=-1) * sin
        )
        key = torch.cat([past_key, hidden], dim=2)
        hidden = self.linear3(normed).unflatten(-1, (-1, 4)).transpose(1, 2)
        value = torch.cat([past_value, hidden], dim=2)
        y = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
        x = x + self.linear4(y.transpose(1, 2).flatten(2))
        normed = self.mlp_norm(x)
        hidden = F.silu(self.linear5(normed)) * self.linear6(normed)
        return x + self.linear7(hidden), key, value


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.inv_freq = nn.Buffer(torch.tensor([1.0, 0.01]))
        self.lm_head = LmHead()
        self.layers = nn.ModuleList(Layer() for _ in range(3))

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
        x = self.lm_head(ids)
        past_keys = [past_0_key, past_1_key, past_2_key]
        past_values = [past_0_value, past_1_value, past_2_value]
        new_keys = []
        new_values = []
        for layer, past_key, past_value in zip(self.layers, past_keys, past_values):
            x, key, value = layer(x, past_key, past_value, cos, sin, mask)
            new_keys.append(key)
            new_values.append(value)
        logits = F.linear(x, self.lm_head.weight)
        return logits, *itertools.chain(*zip(new_keys, new_values))
