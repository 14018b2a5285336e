# Nodes: Binary Cast Concat DotProductAttention Gather Linear RMSNorm Range Reshape Slice Swish Transpose Unary Unsqueeze
"""PyTorch version of an ONNX model (pytorch, opset 14).

Inputs:
    ids: int64 [batch, length]
    past.*.{key,value}: float32 [batch, 2, past, 4]

Outputs:
    logits: float32 [MatMullogits_dim_0, MatMullogits_dim_1, 30]
    present.*.key: float32 [Concatpresent.0.key_dim_0, 2, Concatpresent.0.key_dim_2, 4]
    present.*.value: float32 [Concatpresent.0.value_dim_0, 2, Concatpresent.0.value_dim_2, 4]
    present.*.key: float32 [Concatpresent.1.key_dim_0, 2, Concatpresent.1.key_dim_2, 4]
    present.*.value: float32 [Concatpresent.1.value_dim_0, 2, Concatpresent.1.value_dim_2, 4]
    present.*.key: float32 [Concatpresent.2.key_dim_0, 2, Concatpresent.2.key_dim_2, 4]
    present.*.value: float32 [Concatpresent.2.value_dim_0, 2, Concatpresent.2.value_dim_2, 4]
"""

import inspect
from collections import namedtuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

PAST = {
    f"past_{layer}_{kind}": (layer, kind)
    for layer in range(3)
    for kind in ("key", "value")
}
Inputs = namedtuple("Inputs", ["ids", *PAST])


class Cache:
    """One layer's states. It reads `past_key` and leaves `key`, and so on."""


def sample(
    logits: Tensor, temperature: float | None, top_k: int | None, top_p: float | None
) -> Tensor:
    if temperature == 0 or not (temperature or top_k or top_p):
        return logits.argmax(-1)
    logits, tokens = (x[:, : top_k or None] for x in logits.sort(descending=True))
    odds = (logits.float() / (temperature or 1)).softmax(-1)
    odds[odds.cumsum(-1) - odds > (top_p or 1)] = 0
    return tokens.gather(1, odds.multinomial(1))[:, 0]


def apply_rotary(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    return x * cos + torch.cat([-x[..., 2:], x[..., :2]], dim=-1) * sin


class SelfAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj = nn.Linear(16, 16, bias=False)
        self.k_proj = nn.Linear(16, 8, bias=False)
        self.v_proj = nn.Linear(16, 8, bias=False)
        self.o_proj = nn.Linear(16, 16, bias=False)

    def forward(self, x: Tensor, rotary: tuple, mask: Tensor, cache: Cache) -> Tensor:
        cos, sin = rotary
        q = self.q_proj(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        query = apply_rotary(q, cos, sin)
        k = self.k_proj(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        key = torch.cat([cache.past_key, apply_rotary(k, cos, sin)], dim=2)
        x = self.v_proj(x).unflatten(-1, (-1, 4)).transpose(1, 2)
        value = torch.cat([cache.past_value, x], dim=2)
        x = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
        cache.key, cache.value = key, value
        return self.o_proj(x.transpose(1, 2).flatten(2))


class TransformerBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.input_norm = nn.RMSNorm(16, eps=1e-06)
        self.self_attn = SelfAttention()
        self.mlp_norm = nn.RMSNorm(16, eps=1e-06)
        self.gate_proj = nn.Linear(16, 24, bias=False)
        self.up_proj = nn.Linear(16, 24, bias=False)
        self.down_proj = nn.Linear(24, 16, bias=False)

    def forward(self, x: Tensor, rotary: tuple, mask: Tensor, cache: Cache) -> Tensor:
        x = x + self.self_attn(self.input_norm(x), rotary, mask, cache)
        normed = self.mlp_norm(x)
        gate = F.silu(self.gate_proj(normed)) * self.up_proj(normed)
        return x + self.down_proj(gate)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.inv_freq = nn.Buffer(torch.tensor([1.0, 0.01]))
        self.embed_tokens = nn.Embedding(30, 16)
        self.layers = nn.ModuleList(TransformerBlock() for _ in range(3))

    def forward(self, *args: Tensor, last: int = 0, **kwargs: Tensor) -> tuple:
        inputs = Inputs(*args, **kwargs)
        cache = [Cache() for _ in range(3)]
        for name, (i, kind) in PAST.items():
            setattr(cache[i], "past_" + kind, getattr(inputs, name))
        length = inputs.ids.shape[1]
        past = cache[0].past_key.shape[2]
        positions = torch.arange(length + past, device=inputs.ids.device)
        x = torch.arange(length, device=inputs.ids.device) + past
        y = x.float().unsqueeze(1) * self.inv_freq
        y = torch.cat([y, y], dim=-1)
        mask = positions <= x.unsqueeze(1)
        cos = y.cos().to(cache[0].past_key.dtype).unsqueeze(0)
        sin = y.sin().to(cache[0].past_key.dtype).unsqueeze(0)
        x = self.embed_tokens(inputs.ids)
        for layer, layer_cache in zip(self.layers, cache):
            x = layer(x, (cos, sin), mask, layer_cache)
        logits = F.linear(x[:, -last:], self.embed_tokens.weight)
        return logits, *[getattr(cache[i], kind) for i, kind in PAST.values()]

    forward.__signature__ = inspect.signature(Inputs.__new__)  # for torch.export

    def step(
        self, input_ids: Tensor, cache: tuple | None = None, last: int = 0
    ) -> tuple[Tensor, tuple]:
        """The logits of tokens that follow those in `cache`, and the next cache."""
        batch, new = input_ids.shape
        zeros = input_ids.new_zeros(
            batch, 2, 0, 4, dtype=self.embed_tokens.weight.dtype
        )
        seen, past = cache or (0, dict.fromkeys(PAST, zeros))
        logits, *present = self(input_ids, last=last, **past)
        return logits, (seen + new, dict(zip(PAST, present)))

    def generate(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        max_new_tokens: int = 32,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        eos_token_id: int | list[int] | None = None,
    ) -> Tensor:
        """The prompts and their new tokens. A row that has ended repeats its end."""
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        # The model never sees padding: short rows go on while long ones are still read.
        order = mask.argsort(dim=1, descending=True, stable=True)
        tokens = F.pad((input_ids * mask.bool()).gather(1, order), (0, max_new_tokens))
        ends = input_ids.new_tensor([] if eos_token_id is None else eos_token_id)
        lengths = mask.count_nonzero(1)
        stops, cache, start, end = lengths + max_new_tokens, None, 0, int(lengths.min())
        while end < stops.max():
            with torch.inference_mode():
                logits, cache = self.step(tokens[:, start:end], cache, last=1)
            token = sample(logits[:, -1], temperature, top_k, top_p)
            is_due = (lengths <= end) & (end < stops)
            tokens[:, end] = token.where(is_due, tokens[:, end])
            stops[is_due & torch.isin(token, ends)] = end + 1
            start, end = end, end + 1
        steps = torch.arange(int((stops - lengths).max()), device=tokens.device)
        index = torch.minimum(lengths[:, None] + steps, stops[:, None] - 1)
        return torch.cat([input_ids, tokens.gather(1, index)], dim=1)
