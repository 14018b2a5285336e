# Nodes: Binary Cast DotProductAttention Gather HeadRows PackedLinear RMSNorm Range Reduce Reshape Rotary Slice Split Swish Transpose Unsqueeze WriteCache
"""PyTorch version of genai_llama_int4.onnx (onnxruntime-genai, opset 22).

Inputs:
    input_ids: int64 [batch_size, sequence_length]
    attention_mask: int64 [batch_size, total_sequence_length]
    past_key_values.*.{key,value}: float32 [batch_size, 1, past_sequence_length, kv_cache_dim]

Outputs:
    logits: float32 [batch_size, sequence_length, 64]
    present.*.{key,value}: float32 [batch_size, 1, total_sequence_length, 16]
"""

import inspect
from collections import namedtuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

PAST = {
    f"past_key_values_{layer}_{kind}": (layer, kind)
    for kind in ("key", "value")
    for layer in range(3)
}
Inputs = namedtuple("Inputs", ["input_ids", "attention_mask", *PAST])


def unpack_int4(packed: Tensor, scale: Tensor) -> Tensor:
    halves = [packed & 15, packed >> 4]
    if torch.compiler.is_compiling():  # there bytes are slow, and export as signed
        halves = [(packed.int() >> low & 15).float() for low in (0, 4)]
    codes = torch.cat(halves, -1).to(scale.dtype).sub_(8)
    return codes.unflatten(-1, (scale.shape[-2], -1)).mul_(scale).flatten(-2)


class Int4Linear(nn.Module):
    """Two weights in each byte, with a scale for each block of a row."""

    def __init__(self, in_features: int, out_features: int, block_size: int) -> None:
        super().__init__()
        width, blocks = in_features // 2, in_features // block_size
        self.packed = nn.Buffer(torch.zeros(out_features, width, dtype=torch.uint8))
        self.scale = nn.Buffer(torch.ones(out_features, blocks, 1))

    def dequantize(self, rows: Tensor | slice = slice(None)) -> Tensor:
        return unpack_int4(self.packed[rows], self.scale[rows])

    def forward(self, x: Tensor) -> Tensor:
        parts = [slice(row, row + 2048) for row in range(0, len(self.packed), 2048)]
        return torch.cat([F.linear(x, self.dequantize(rows)) for rows in parts], -1)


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


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv_proj = Int4Linear(32, 64, block_size=32)
        self.o_proj = Int4Linear(32, 32, block_size=32)

    def forward(
        self, x: Tensor, start: Tensor, rotary: tuple, mask: Tensor, cache: Cache
    ) -> Tensor:
        total_sequence_length = mask.shape[3]
        x = self.qkv_proj(x).unflatten(-1, (4, 16)).transpose(1, 2)
        q, k, v = x.split((2, 1, 1), dim=1)
        query = rotate_halves(q, *rotary)
        x = rotate_halves(k, *rotary)
        new_key = write_cache(cache.past_key, x, start, total_sequence_length)
        key = new_key[..., :total_sequence_length, :]
        new_value = write_cache(cache.past_value, v, start, total_sequence_length)
        value = new_value[..., :total_sequence_length, :]
        x = F.scaled_dot_product_attention(query, key, value, mask, enable_gqa=True)
        cache.key, cache.value = new_key, new_value
        return self.o_proj(x.transpose(1, 2).flatten(2))


class MLP(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gate_proj = Int4Linear(32, 32, block_size=32)
        self.up_proj = Int4Linear(32, 32, block_size=32)
        self.down_proj = Int4Linear(32, 32, block_size=32)

    def forward(self, x: Tensor) -> Tensor:
        x = F.silu(self.gate_proj(x)) * self.up_proj(x)
        return self.down_proj(x)


class TransformerBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.input_layernorm = nn.RMSNorm(32, eps=1e-06)
        self.attn = Attention()
        self.post_attention_layernorm = nn.RMSNorm(32, eps=1e-06)
        self.mlp = MLP()

    def forward(
        self, x: Tensor, start: Tensor, rotary: tuple, mask: Tensor, cache: Cache
    ) -> Tensor:
        x = x + self.attn(self.input_layernorm(x), start, rotary, mask, cache)
        return x + self.mlp(self.post_attention_layernorm(x))


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(TransformerBlock() for _ in range(3))
        self.cos_cache = nn.Buffer(torch.ones(32, 8))  # Filled from the file.
        self.sin_cache = nn.Buffer(torch.ones(32, 8))  # Filled from the file.
        self.norm = nn.RMSNorm(32, eps=1e-06)

    def forward(self, x: Tensor, attention_mask: Tensor, cache: list[Cache]) -> Tensor:
        sequence_length = x.shape[1]
        total = (attention_mask.sum(dim=1) - 1).int().long()
        start = (total + 1 - sequence_length).clamp(min=0)
        y = start.unsqueeze(1) + torch.arange(sequence_length, device=x.device)
        cos = self.cos_cache[y].unsqueeze(-3)
        sin = self.sin_cache[y].unsqueeze(-3)
        positions = torch.arange(attention_mask.shape[1], device=x.device)
        mask = positions <= torch.minimum(y, total.unsqueeze(1))[:, None, :, None]
        for layer, layer_cache in zip(self.layers, cache):
            x = layer(x, start, (cos, sin), mask, layer_cache)
        return self.norm(x)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lm_head = Int4Linear(32, 64, block_size=32)
        self.model = Backbone()

    def forward(self, *args: Tensor, last: int = 0, **kwargs: Tensor) -> tuple:
        inputs = Inputs(*args, **kwargs)
        cache = [Cache() for _ in range(3)]
        for name, (i, kind) in PAST.items():
            setattr(cache[i], "past_" + kind, getattr(inputs, name))
        x = self.lm_head.dequantize(inputs.input_ids)
        logits = self.lm_head(self.model(x, inputs.attention_mask, cache)[:, -last:])
        return logits, *[getattr(cache[i], kind) for i, kind in PAST.values()]

    forward.__signature__ = inspect.signature(Inputs.__new__)  # for torch.export

    def step(
        self, input_ids: Tensor, cache: tuple | None = None, last: int = 0
    ) -> tuple[Tensor, tuple]:
        """The logits of tokens that follow those in `cache`, and the next cache."""
        batch, new = input_ids.shape
        zeros = input_ids.new_zeros(batch, 1, 0, 16, dtype=self.lm_head.scale.dtype)
        zeros.room = []
        seen, past = cache or (0, dict.fromkeys(PAST, zeros))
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
