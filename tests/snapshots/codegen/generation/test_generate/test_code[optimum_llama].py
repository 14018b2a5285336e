# Nodes: Binary Cast Concat DotProductAttention Expand Gather Linear MatMul RMSNorm Range Reshape Slice Swish Transpose Unary Unsqueeze
"""PyTorch version of optimum_llama.onnx (pytorch, opset 18).

Inputs:
    input_ids: int64 [batch_size, sequence_length]
    attention_mask: int64 [batch_size, past_sequence_length + sequence_length]
    position_ids: int64 [batch_size, sequence_length]
    past_key_values.*.{key,value}: float32 [batch_size, 2, past_sequence_length, 8]

Outputs:
    logits: float32 [batch_size, sequence_length, 64]
    present.*.{key,value}: float32 [batch_size, 2, past_sequence_length + sequence_length, 8]
"""

import inspect
from collections import namedtuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

PAST = {
    f"past_key_values_{layer}_{kind}": (layer, kind)
    for layer in range(3)
    for kind in ("key", "value")
}
Inputs = namedtuple("Inputs", ["input_ids", "attention_mask", "position_ids", *PAST])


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


class RotaryEmb(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.constant = nn.Buffer(
            torch.tensor([1.0, 0.1, 0.01, 0.001]).reshape(1, 4, 1)
        )

    def forward(self, position_ids: Tensor) -> tuple[Tensor, Tensor]:
        x = self.constant.expand(position_ids.shape[0], -1, -1)
        y = (x.float() @ position_ids.unsqueeze(1).float()).transpose(1, 2)
        y = torch.cat([y, y], dim=-1)
        cos = y.cos().to(x.dtype)
        return cos, y.sin().to(cos.dtype)


def apply_rotary(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    return x * cos + torch.cat([-x[..., 4:], x[..., :4]], dim=-1) * sin


class SelfAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj = nn.Linear(32, 32, bias=False)
        self.k_proj = nn.Linear(32, 16, bias=False)
        self.v_proj = nn.Linear(32, 16, bias=False)
        self.o_proj = nn.Linear(32, 32, bias=False)

    def forward(self, x: Tensor, rotary: tuple, mask: Tensor, cache: Cache) -> Tensor:
        cos, sin = rotary
        batch_size, sequence_length, _ = x.shape
        q = self.q_proj(x).unflatten(-1, (-1, 8)).transpose(1, 2)
        k = self.k_proj(x).unflatten(-1, (-1, 8)).transpose(1, 2)
        v = self.v_proj(x).unflatten(-1, (-1, 8)).transpose(1, 2)
        query = apply_rotary(q, cos, sin)
        key = torch.cat([cache.past_key, apply_rotary(k, cos, sin)], dim=-2)
        value = torch.cat([cache.past_value, v], dim=-2)
        mask = mask[..., : cache.past_key.shape[2] + query.shape[2]]
        x = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
        x = x.transpose(1, 2).reshape(batch_size, sequence_length, -1)
        cache.key, cache.value = key, value
        return self.o_proj(x)


class MLP(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gate_proj = nn.Linear(32, 48, bias=False)
        self.up_proj = nn.Linear(32, 48, bias=False)
        self.down_proj = nn.Linear(48, 32, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = F.silu(self.gate_proj(x)) * self.up_proj(x)
        return self.down_proj(x)


class TransformerBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.input_layernorm = nn.RMSNorm(32, eps=1e-06)
        self.self_attn = SelfAttention()
        self.post_attention_layernorm = nn.RMSNorm(32, eps=1e-06)
        self.mlp = MLP()

    def forward(self, x: Tensor, rotary: tuple, mask: Tensor, cache: Cache) -> Tensor:
        x = x + self.self_attn(self.input_layernorm(x), rotary, mask, cache)
        return x + self.mlp(self.post_attention_layernorm(x))


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed_tokens = nn.Embedding(64, 32)
        self.rotary_emb = RotaryEmb()
        self.layers = nn.ModuleList(TransformerBlock() for _ in range(3))
        self.norm = nn.RMSNorm(32, eps=1e-06)

    def forward(
        self,
        input_ids: Tensor,
        position_ids: Tensor,
        attention_mask: Tensor,
        cache: list[Cache],
    ) -> Tensor:
        batch_size, sequence_length = input_ids.shape
        past_sequence_length = cache[0].past_key.shape[2]
        cos, sin = self.rotary_emb(position_ids)
        cos = cos.unsqueeze(1)
        sin = sin.unsqueeze(1)
        positions = torch.arange(
            past_sequence_length,
            sequence_length + past_sequence_length,
            device=input_ids.device,
        )
        mask = attention_mask.bool()
        positions2 = torch.arange(
            sequence_length + past_sequence_length, device=input_ids.device
        )
        mask2 = positions2[None, None, None] <= positions[None, None, :, None]
        mask = mask[:batch_size, : sequence_length + past_sequence_length]
        mask = mask2 & mask[:, None, None]
        x = self.embed_tokens(input_ids)
        for layer, layer_cache in zip(self.layers, cache):
            x = layer(x, (cos, sin), mask, layer_cache)
        return self.norm(x)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = Backbone()

    def forward(self, *args: Tensor, last: int = 0, **kwargs: Tensor) -> tuple:
        inputs = Inputs(*args, **kwargs)
        cache = [Cache() for _ in range(3)]
        for name, (i, kind) in PAST.items():
            setattr(cache[i], "past_" + kind, getattr(inputs, name))
        x = self.model(
            inputs.input_ids, inputs.position_ids, inputs.attention_mask, cache
        )
        logits = F.linear(x[:, -last:], self.model.embed_tokens.weight)
        return logits, *[getattr(cache[i], kind) for i, kind in PAST.values()]

    forward.__signature__ = inspect.signature(Inputs.__new__)  # for torch.export

    def step(
        self, input_ids: Tensor, cache: tuple | None = None, last: int = 0
    ) -> tuple[Tensor, tuple]:
        """The logits of tokens that follow those in `cache`, and the next cache."""
        batch, new = input_ids.shape
        zeros = input_ids.new_zeros(batch, 2, 0, 8, dtype=self.model.norm.weight.dtype)
        seen, past = cache or (0, dict.fromkeys(PAST, zeros))
        mask = input_ids.new_ones(batch, seen + new)
        positions = torch.arange(seen, seen + new, device=input_ids.device)
        logits, *present = self(
            input_ids, mask, positions.expand(batch, -1), last=last, **past
        )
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
