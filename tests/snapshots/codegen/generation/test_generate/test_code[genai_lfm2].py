# Nodes: Binary Cast Concat Conv DotProductAttention Gather Linear RMSNorm Range Reduce Reshape Rotary Slice Split Swish Transpose Unsqueeze WriteCache
"""PyTorch version of genai_lfm2.onnx (onnxruntime-genai, opset 22).

Inputs:
    input_ids: int64 [batch_size, sequence_length]
    attention_mask: int64 [batch_size, total_sequence_length]
    past_key_values.*.{key,value}: float32 [batch_size, 1, past_sequence_length, kv_cache_dim]
    past.*.conv: float32 [batch_size, 32, 2]

Outputs:
    logits: float32 [batch_size, sequence_length, 64]
    present.*.{key,value}: float32 [batch_size, 1, total_sequence_length, 16]
    present.*.conv: float32 [batch_size, 32, 2]
"""

import inspect
from collections import namedtuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

PAST = {
    f"past_key_values_{layer}_{kind}": (layer, kind)
    for layer in (1,)
    for kind in ("key", "value")
} | {f"past_{layer}_conv": (layer, "conv") for layer in (0, 2)}
Inputs = namedtuple("Inputs", ["input_ids", "attention_mask", *PAST])


def rotate_halves(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Rotary position embedding."""
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


def write_cache(past: Tensor, new: Tensor, start: Tensor, total: int) -> Tensor:
    """Put `new` after the first `start` rows of each cache, grown to `total` rows."""
    eager = not torch.compiler.is_compiling() and start.is_inference() and start.is_cpu
    grows = eager and "room" in vars(past)  # the caches of step() have spare rows
    if grows and {*start.tolist(), total - new.shape[2]} == {past.shape[2]}:
        room = (vars(past)["room"] or [past]).pop()  # which only one append may take
        room = F.pad(past, (0, 0, 0, total + 64)) if room.shape[2] < total else room
        room[:, :, past.shape[2] : total] = new
        vars(cache := room[:, :, :total])["room"] = [room]
        return cache
    cache = F.pad(past, (0, 0, 0, max(total - past.shape[2], 0)))
    rows = torch.arange(cache.shape[2], device=cache.device)[:, None]
    index = (start[:, None, None, None] + rows[: new.shape[2]]).expand_as(new)
    return cache.where(rows < start[:, None, None, None], 0).scatter(2, index, new)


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


class Conv(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.in_proj = nn.Linear(32, 96, bias=False)
        self.conv = nn.Conv1d(32, 32, kernel_size=3, groups=32, bias=False)
        self.out_proj = nn.Linear(32, 32, bias=False)

    def forward(self, x: Tensor, cache: Cache) -> Tensor:
        sequence_length = x.shape[1]
        x, x2, x3 = self.in_proj(x).transpose(1, 2).chunk(3, dim=1)
        x = torch.cat([cache.past_conv, x * x3], dim=2)
        cache.conv = x[..., sequence_length:]
        return self.out_proj((x2 * self.conv(x)).transpose(1, 2))


class MLP(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gate_proj = nn.Linear(32, 32, bias=False)
        self.up_proj = nn.Linear(32, 32, bias=False)
        self.down_proj = nn.Linear(32, 32, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = F.silu(self.gate_proj(x)) * self.up_proj(x)
        return self.down_proj(x)


class MixerBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.operator_layernorm = nn.RMSNorm(32, eps=1e-05)
        self.conv = Conv()
        self.ffn_layernorm = nn.RMSNorm(32, eps=1e-05)
        self.mlp = MLP()

    def forward(self, x: Tensor, cache: Cache) -> Tensor:
        x = x + self.conv(self.operator_layernorm(x), cache)
        return x + self.mlp(self.ffn_layernorm(x))


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv_proj = nn.Linear(32, 64, bias=False)
        self.q_norm = nn.RMSNorm(16, eps=1e-05)
        self.k_norm = nn.RMSNorm(16, eps=1e-05)
        self.o_proj = nn.Linear(32, 32, bias=False)

    def forward(
        self, x: Tensor, start: Tensor, rotary: tuple, mask: Tensor, cache: Cache
    ) -> Tensor:
        batch_size = x.shape[0]
        total_sequence_length = mask.shape[3]
        q, k, v = self.qkv_proj(x).split((32, 16, 16), dim=-1)
        x = self.q_norm(q.reshape(batch_size, -1, 16)).reshape(batch_size, -1, 32)
        normed = rotate_halves(self.k_norm(k).unsqueeze(1), *rotary)
        y = v.unsqueeze(1)
        query = rotate_halves(x.unflatten(-1, (2, 16)).transpose(1, 2), *rotary)
        new_key = write_cache(cache.past_key, normed, start, total_sequence_length)
        new_value = write_cache(cache.past_value, y, start, total_sequence_length)
        key = new_key[..., :total_sequence_length, :]
        value = new_value[..., :total_sequence_length, :]
        x = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
        cache.key, cache.value = new_key, new_value
        return self.o_proj(x.transpose(1, 2).flatten(2))


class TransformerBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.operator_layernorm = nn.RMSNorm(32, eps=1e-05)
        self.attn = Attention()
        self.ffn_layernorm = nn.RMSNorm(32, eps=1e-05)
        self.mlp = MLP()

    def forward(
        self, x: Tensor, start: Tensor, rotary: tuple, mask: Tensor, cache: Cache
    ) -> Tensor:
        x = x + self.attn(self.operator_layernorm(x), start, rotary, mask, cache)
        return x + self.mlp(self.ffn_layernorm(x))


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed_tokens = nn.Embedding(64, 32)
        self.layers = nn.ModuleList([MixerBlock(), TransformerBlock(), MixerBlock()])
        self.cos_cache = nn.Buffer(torch.ones(32, 8))  # Filled from the file.
        self.sin_cache = nn.Buffer(torch.ones(32, 8))  # Filled from the file.
        self.norm = nn.RMSNorm(32, eps=1e-05)

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, cache: list[Cache]
    ) -> Tensor:
        sequence_length = input_ids.shape[1]
        x = self.layers[0](self.embed_tokens(input_ids), cache[0])
        total = (attention_mask.sum(dim=1) - 1).int().long()
        start = (total + 1 - sequence_length).clamp(min=0)
        y = start.unsqueeze(1)
        y = y + torch.arange(sequence_length, device=input_ids.device)
        cos = self.cos_cache[y].unsqueeze(-3)
        sin = self.sin_cache[y].unsqueeze(-3)
        positions = torch.arange(attention_mask.shape[1], device=input_ids.device)
        mask = positions <= torch.minimum(y, total.unsqueeze(1))[:, None, :, None]
        x = self.layers[1](x, start, (cos, sin), mask, cache[1])
        return self.norm(self.layers[2](x, cache[2]))


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = Backbone()

    def forward(self, *args: Tensor, last: int = 0, **kwargs: Tensor) -> tuple:
        inputs = Inputs(*args, **kwargs)
        cache = [Cache() for _ in range(3)]
        for name, (i, kind) in PAST.items():
            setattr(cache[i], "past_" + kind, getattr(inputs, name))
        x = self.model(inputs.input_ids, inputs.attention_mask, cache)
        logits = F.linear(x[:, -last:], self.model.embed_tokens.weight)
        return logits, *[getattr(cache[i], kind) for i, kind in PAST.values()]

    forward.__signature__ = inspect.signature(Inputs.__new__)  # for torch.export

    def step(
        self, input_ids: Tensor, cache: tuple | None = None, last: int = 0
    ) -> tuple[Tensor, tuple]:
        """The logits of tokens that follow those in `cache`, and the next cache."""
        batch, new = input_ids.shape
        zeros = input_ids.new_zeros(batch, 1, 0, 16, dtype=self.model.norm.weight.dtype)
        zeros.room = []
        zeros2 = input_ids.new_zeros(batch, 32, 2, dtype=self.model.norm.weight.dtype)
        start = dict.fromkeys(PAST, zeros)
        start |= dict.fromkeys(["past_0_conv", "past_2_conv"], zeros2)
        seen, past = cache or (0, start)
        mask = input_ids.new_ones(batch, seen + new)
        logits, *present = self(input_ids, mask, last=last, **past)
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
