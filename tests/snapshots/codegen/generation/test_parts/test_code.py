"""PyTorch version of 3 files (pytorch, opset 18).

Methods:
    run_decoder(input_ids, encoder_hidden_states) -> logits, present.*.decoder.{key,value}, present.*.encoder.{key,value}
    run_decoder_with_past(input_ids, past_key_values.*.decoder.{key,value}, past_key_values.*.encoder.{key,value}) -> logits, present.*.decoder.{key,value}
    run_encoder(input_features) -> last_hidden_state

Tensors:
    input_ids: int64 [batch_size, decoder_sequence_length]
    encoder_hidden_states: float32 [batch_size, encoder_sequence_length, 16]
    logits: float32 [batch_size, decoder_sequence_length, 64]
    present.*.decoder.{key,value}: float32 [batch_size, 2, past_decoder_sequence_length + decoder_sequence_length, 8]
    present.*.encoder.{key,value}: float32 [batch_size, 2, encoder_sequence_length, 8]
    past_key_values.*.decoder.{key,value}: float32 [batch_size, 2, past_decoder_sequence_length, 8]
    past_key_values.*.encoder.{key,value}: float32 [batch_size, 2, encoder_sequence_length, 8]
    logits of run_decoder_with_past: float32 [batch_size, 1, 64]
    input_features: float32 [batch_size, 8, 100]
    last_hidden_state: float32 [batch_size, 50, 16]
"""

from collections import namedtuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

PAST = {
    f"past_key_values_{layer}_{kind}": (layer, kind)
    for layer in range(2)
    for kind in ("decoder_key", "decoder_value", "encoder_key", "encoder_value")
}
Inputs = namedtuple("Inputs", ["input_ids", *PAST])
PRESENT = {name: slot for name, slot in PAST.items() if slot[1].startswith("decoder_")}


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


class SelfAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj = nn.Linear(16, 16)
        self.k_proj = nn.Linear(16, 16, bias=False)
        self.v_proj = nn.Linear(16, 16)
        self.out_proj = nn.Linear(16, 16)

    def forward(self, x: Tensor, mask: Tensor | None, cache: Cache) -> Tensor:
        key = self.k_proj(x).unflatten(-1, (2, 8)).transpose(1, 2)
        value = self.v_proj(x).unflatten(-1, (2, 8)).transpose(1, 2)
        query = self.q_proj(x).unflatten(-1, (-1, 8)).transpose(1, 2)
        if hasattr(cache, "past_decoder_key"):
            decoder_length = x.shape[1]
            key = torch.cat([cache.past_decoder_key, key], dim=-2)
            value = torch.cat([cache.past_decoder_value, value], dim=-2)
            mask = mask[..., : decoder_length + cache.past_decoder_key.shape[2]]
            x = F.scaled_dot_product_attention(query, key, value, mask)
        else:
            x = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        cache.decoder_key, cache.decoder_value = key, value
        return self.out_proj(x.transpose(1, 2).flatten(2))


class EncoderAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj = nn.Linear(16, 16)
        self.k_proj = nn.Linear(16, 16, bias=False)
        self.v_proj = nn.Linear(16, 16)
        self.out_proj = nn.Linear(16, 16)

    def forward(
        self, x: Tensor, encoder_hidden_states: Tensor | None, cache: Cache
    ) -> Tensor:
        query = self.q_proj(x).unflatten(-1, (-1, 8)).transpose(1, 2)
        if hasattr(cache, "past_encoder_key"):
            batch_size, decoder_length, _ = x.shape
            y = F.scaled_dot_product_attention(
                query, cache.past_encoder_key, cache.past_encoder_value
            )
            y = y.transpose(1, 2).reshape(batch_size, decoder_length, -1)
        else:
            batch_size = x.shape[0]
            x = self.k_proj(encoder_hidden_states).reshape(batch_size, -1, 2, 8)
            v = self.v_proj(encoder_hidden_states).reshape(batch_size, -1, 2, 8)
            key = x.transpose(1, 2)
            value = v.transpose(1, 2)
            x = F.scaled_dot_product_attention(query, key, value)
            y = x.transpose(1, 2).flatten(2)
            cache.encoder_key, cache.encoder_value = key, value
        return self.out_proj(y)


class TransformerBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.self_attn_layer_norm = nn.LayerNorm(16)
        self.self_attn = SelfAttention()
        self.encoder_attn_layer_norm = nn.LayerNorm(16)
        self.encoder_attn = EncoderAttention()
        self.final_layer_norm = nn.LayerNorm(16)
        self.fc1 = nn.Linear(16, 24)
        self.fc2 = nn.Linear(24, 16)

    def forward(
        self,
        x: Tensor,
        encoder_hidden_states: Tensor | None,
        mask: Tensor | None,
        cache: Cache,
    ) -> Tensor:
        x = x + self.self_attn(self.self_attn_layer_norm(x), mask, cache)
        normed = self.encoder_attn_layer_norm(x)
        x = x + self.encoder_attn(normed, encoder_hidden_states, cache)
        hidden = F.gelu(self.fc1(self.final_layer_norm(x)))
        return x + self.fc2(hidden)


class Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed_tokens = nn.Embedding(64, 16)
        self.embed_positions = nn.Embedding(48, 16)
        self.layers = nn.ModuleList(TransformerBlock() for _ in range(2))
        self.layer_norm = nn.LayerNorm(16)

    def forward(
        self, input_ids: Tensor, encoder_hidden_states: Tensor, cache: list[Cache]
    ) -> Tensor:
        batch_size, decoder_length = input_ids.shape
        x = self.embed_tokens(input_ids)
        positions = torch.arange(decoder_length, device=input_ids.device).unsqueeze(0)
        x = x + self.embed_positions(positions.repeat(batch_size, 1))
        for layer, layer_cache in zip(self.layers, cache):
            x = layer(x, encoder_hidden_states, None, layer_cache)
        return self.layer_norm(x)

    def with_past(self, input_ids: Tensor, cache: list[Cache]) -> Tensor:
        batch_size, decoder_length = input_ids.shape
        past_decoder_length = cache[0].past_decoder_key.shape[2]
        x = self.embed_tokens(input_ids)
        positions = torch.arange(
            past_decoder_length,
            decoder_length + past_decoder_length,
            device=input_ids.device,
        )
        positions = positions.unsqueeze(0)
        positions2 = torch.arange(
            decoder_length + past_decoder_length, device=input_ids.device
        )
        mask = positions2[None, None, None] <= positions[:, None, :, None]
        mask = mask.expand(batch_size, -1, -1, -1)
        x = x + self.embed_positions(positions.repeat(batch_size, 1))
        for layer, layer_cache in zip(self.layers, cache):
            x = layer(x, None, mask, layer_cache)
        return self.layer_norm(x)


class EncoderSelfAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj = nn.Linear(16, 16)
        self.k_proj = nn.Linear(16, 16, bias=False)
        self.v_proj = nn.Linear(16, 16)
        self.out_proj = nn.Linear(16, 16)

    def forward(self, x: Tensor) -> Tensor:
        query = self.q_proj(x).unflatten(-1, (-1, 8)).transpose(1, 2)
        key = self.k_proj(x).unflatten(-1, (2, 8)).transpose(1, 2)
        value = self.v_proj(x).unflatten(-1, (2, 8)).transpose(1, 2)
        x = F.scaled_dot_product_attention(query, key, value)
        return self.out_proj(x.transpose(1, 2).flatten(2))


class EncoderBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.self_attn_layer_norm = nn.LayerNorm(16)
        self.self_attn = EncoderSelfAttention()
        self.final_layer_norm = nn.LayerNorm(16)
        self.fc1 = nn.Linear(16, 24)
        self.fc2 = nn.Linear(24, 16)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.self_attn(self.self_attn_layer_norm(x))
        hidden = F.gelu(self.fc1(self.final_layer_norm(x)))
        return x + self.fc2(hidden)


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv1d(8, 16, kernel_size=3, padding=1)
        self.conv2 = nn.Conv1d(16, 16, kernel_size=3, stride=2, padding=1)
        self.embedding = nn.Buffer(torch.ones(50, 16))  # Filled from the file.
        self.layers = nn.ModuleList(EncoderBlock() for _ in range(2))
        self.layer_norm = nn.LayerNorm(16)

    def forward(self, input_features: Tensor) -> Tensor:
        x = F.gelu(self.conv1(input_features))
        x = F.gelu(self.conv2(x)).transpose(1, 2) + self.embedding
        for layer in self.layers:
            x = layer(x)
        return self.layer_norm(x)


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.decoder = Decoder()
        self.encoder = Encoder()


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = Backbone()

    def run_decoder(
        self, input_ids: Tensor, encoder_hidden_states: Tensor, last: int = 0
    ) -> tuple[Tensor, ...]:
        cache = [Cache() for _ in range(2)]
        x = self.model.decoder(input_ids, encoder_hidden_states, cache)
        logits = F.linear(x[:, -last:], self.model.decoder.embed_tokens.weight)
        return logits, *[getattr(cache[i], kind) for i, kind in PAST.values()]

    def run_decoder_with_past(self, *args: Tensor, **kwargs: Tensor) -> tuple:
        inputs = Inputs(*args, **kwargs)
        cache = [Cache() for _ in range(2)]
        for name, (i, kind) in PAST.items():
            setattr(cache[i], "past_" + kind, getattr(inputs, name))
        x = self.model.decoder.with_past(inputs.input_ids, cache)
        logits = F.linear(x, self.model.decoder.embed_tokens.weight)
        return logits, *[getattr(cache[i], kind) for i, kind in PRESENT.values()]

    def run_encoder(self, input_features: Tensor) -> Tensor:
        return self.model.encoder(input_features)

    def forward(
        self, input_features: Tensor, decoder_input_ids: Tensor, last: int = 0
    ) -> tuple[Tensor, tuple]:
        """The logits for `decoder_input_ids`, and the cache that step() goes on from."""
        hidden = self.run_encoder(input_features)
        new = decoder_input_ids.shape[1]
        logits, *present = self.run_decoder(decoder_input_ids, hidden, last=last)
        return logits, (new, dict(zip(PAST, present)))

    def step(self, input_ids: Tensor, cache: tuple) -> tuple[Tensor, tuple]:
        """The logits of a token that follows those in `cache`, and the next cache."""
        seen, past = cache
        new = input_ids.shape[1]
        logits, *present = self.run_decoder_with_past(input_ids, **past)
        return logits, (seen + new, past | dict(zip(PRESENT, present)))

    @torch.no_grad()
    def generate(
        self,
        input_features: Tensor,
        decoder_input_ids: Tensor,
        max_new_tokens: int = 32,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        eos_token_id: int | list[int] | None = None,
    ) -> Tensor:
        """The decoder's old and new tokens. A row that has ended repeats its end."""
        logits, cache = self(input_features, decoder_input_ids, last=1)
        tokens = decoder_input_ids
        ends = tokens.new_tensor([] if eos_token_id is None else eos_token_id)
        is_done = torch.zeros_like(tokens[:, 0], dtype=torch.bool)
        for index in range(max_new_tokens):
            if index:
                logits, cache = self.step(tokens[:, -1:], cache)
            token = sample(logits[:, -1], temperature, top_k, top_p)
            token = torch.where(is_done, tokens[:, -1], token)
            tokens = torch.cat([tokens, token[:, None]], dim=1)
            if (is_done := torch.isin(token, ends)).all():
                break
        return tokens
