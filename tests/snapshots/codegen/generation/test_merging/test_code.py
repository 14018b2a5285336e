"""PyTorch version of 3 files (pytorch, opset 18).

Methods:
    run_decoder(encoder_attention_mask, input_ids, encoder_hidden_states) -> logits, present.*.decoder.{key,value}, present.*.encoder.{key,value}
    run_decoder_with_past(encoder_attention_mask, input_ids, past_key_values.*.decoder.{key,value}, past_key_values.*.encoder.{key,value}) -> logits, present.*.decoder.{key,value}
    run_encoder(input_ids, attention_mask) -> last_hidden_state

Tensors:
    encoder_attention_mask: int64 [batch_size, encoder_sequence_length]
    input_ids: int64 [batch_size, decoder_sequence_length]
    encoder_hidden_states: float32 [batch_size, encoder_sequence_length, 32]
    logits: float32 [batch_size, decoder_sequence_length, 64]
    present.*.decoder.{key,value}: float32 [batch_size, 4, past_decoder_sequence_length + decoder_sequence_length, 8]
    present.*.encoder.{key,value}: float32 [batch_size, 4, encoder_sequence_length, 8]
    past_key_values.*.decoder.{key,value}: float32 [batch_size, 4, past_decoder_sequence_length, 8]
    past_key_values.*.encoder.{key,value}: float32 [batch_size, 4, encoder_sequence_length, 8]
    logits of run_decoder_with_past: float32 [batch_size, 1, 64]
    input_ids of run_encoder: int64 [batch_size, encoder_sequence_length]
    attention_mask: int64 [batch_size, encoder_sequence_length]
    last_hidden_state: float32 [batch_size, encoder_sequence_length, 32]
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
Inputs = namedtuple("Inputs", ["encoder_attention_mask", "input_ids", *PAST])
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
        self.q = nn.Linear(32, 32, bias=False)
        self.k = nn.Linear(32, 32, bias=False)
        self.v = nn.Linear(32, 32, bias=False)
        self.o = nn.Linear(32, 32, bias=False)

    def forward(self, x: Tensor, mask: Tensor, cache: Cache) -> Tensor:
        query = self.q(x).unflatten(-1, (4, 8)).transpose(1, 2)
        key = self.k(x).unflatten(-1, (4, 8)).transpose(1, 2)
        value = self.v(x).unflatten(-1, (4, 8)).transpose(1, 2)
        if hasattr(cache, "past_decoder_key"):
            key = torch.cat([cache.past_decoder_key, key], dim=-2)
            value = torch.cat([cache.past_decoder_value, value], dim=-2)
        x = F.scaled_dot_product_attention(query, key, value, mask, scale=1.0)
        cache.decoder_key, cache.decoder_value = key, value
        return self.o(x.transpose(1, 2).flatten(2))


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer_norm = nn.RMSNorm(32, eps=1e-06)
        self.SelfAttention = SelfAttention()

    def forward(self, x: Tensor, mask: Tensor, cache: Cache) -> Tensor:
        return x + self.SelfAttention(self.layer_norm(x), mask, cache)


class EncDecAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q = nn.Linear(32, 32, bias=False)
        self.k = nn.Linear(32, 32, bias=False)
        self.v = nn.Linear(32, 32, bias=False)
        self.o = nn.Linear(32, 32, bias=False)

    def forward(
        self, x: Tensor, encoder_hidden_states: Tensor | None, y: Tensor, cache: Cache
    ) -> Tensor:
        batch_size = x.shape[0]
        query = self.q(x).unflatten(-1, (4, 8)).transpose(1, 2)
        if hasattr(cache, "past_encoder_key"):
            key, value = cache.past_encoder_key, cache.past_encoder_value
        else:
            x = self.k(encoder_hidden_states).reshape(batch_size, -1, 4, 8)
            length = x.shape[1]
            key = x.transpose(1, 2)
            x = self.v(encoder_hidden_states).reshape(batch_size, -1, 4, 8)
            value = x.transpose(1, 2)
            y = y[..., :length]
            cache.encoder_key, cache.encoder_value = key, value
        x = F.scaled_dot_product_attention(query, key, value, y, scale=1.0)
        return self.o(x.transpose(1, 2).reshape(batch_size, -1, 32))


class LayerWithEncDecAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer_norm = nn.RMSNorm(32, eps=1e-06)
        self.EncDecAttention = EncDecAttention()

    def forward(
        self, x: Tensor, encoder_hidden_states: Tensor | None, y: Tensor, cache: Cache
    ) -> Tensor:
        hidden = self.EncDecAttention(
            self.layer_norm(x), encoder_hidden_states, y, cache
        )
        return x + hidden


class DenseReluDense(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.wi = nn.Linear(32, 48, bias=False)
        self.wo = nn.Linear(48, 32, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        x = F.relu(self.wi(x))
        return self.wo(x)


class LayerWithDenseReluDense(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer_norm = nn.RMSNorm(32, eps=1e-06)
        self.DenseReluDense = DenseReluDense()

    def forward(self, x: Tensor) -> Tensor:
        return x + self.DenseReluDense(self.layer_norm(x))


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.ModuleList(
            [Layer(), LayerWithEncDecAttention(), LayerWithDenseReluDense()]
        )

    def forward(
        self,
        x: Tensor,
        encoder_hidden_states: Tensor | None,
        y: Tensor,
        mask: Tensor,
        cache: Cache,
    ) -> Tensor:
        x = self.layer[0](x, mask, cache)
        return self.layer[2](self.layer[1](x, encoder_hidden_states, y, cache))


class Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.shared = nn.Embedding(64, 32)
        self.block = nn.ModuleList(Block() for _ in range(2))
        self.final_layer_norm = nn.RMSNorm(32, eps=1e-06)
        self.block[0].layer[0].SelfAttention.relative_attention_bias = nn.Embedding(
            32, 4
        )

    def forward(
        self,
        input_ids: Tensor,
        encoder_hidden_states: Tensor,
        encoder_attention_mask: Tensor,
        cache: list[Cache],
    ) -> Tensor:
        batch_size, decoder_length = input_ids.shape
        positions = torch.arange(decoder_length, device=input_ids.device)
        positions2 = positions.unsqueeze(1)
        positions3 = torch.arange(decoder_length, device=input_ids.device).unsqueeze(0)
        x = -(positions3 - positions2).clamp(max=0)
        log = ((x.float() / 16.0).log() / 2.0794415 * 16.0).long() + 16
        x = torch.where(x < 16, x, log.clamp(max=31))
        x = self.block[0].layer[0].SelfAttention.relative_attention_bias(x)
        x = x.permute(2, 0, 1).unsqueeze(0)
        mask = positions > positions.unsqueeze(1)
        y = torch.zeros_like(mask, dtype=x.dtype).masked_fill(
            mask, torch.finfo(x.dtype).min
        )
        mask = x + y[None, None].expand(batch_size, -1, -1, -1)
        x = 1.0 - encoder_attention_mask[:, None, None].to(mask.dtype)
        x = x * torch.finfo(x.dtype).min
        shared = self.shared(input_ids)
        for block, layer_cache in zip(self.block, cache):
            shared = block(shared, encoder_hidden_states, x, mask, layer_cache)
        return self.final_layer_norm(shared)

    def with_past(
        self, input_ids: Tensor, encoder_attention_mask: Tensor, cache: list[Cache]
    ) -> Tensor:
        batch_size, decoder_length = input_ids.shape
        past_decoder_length = cache[0].past_decoder_key.shape[2]
        positions = torch.arange(
            past_decoder_length,
            decoder_length + past_decoder_length,
            device=input_ids.device,
        )
        positions2 = torch.arange(
            decoder_length + past_decoder_length, device=input_ids.device
        )
        x = -(positions2.unsqueeze(0) - positions.unsqueeze(1)).clamp(max=0)
        log = ((x.float() / 16.0).log() / 2.0794415 * 16.0).long() + 16
        x = torch.where(x < 16, x, log.clamp(max=31))
        x = self.block[0].layer[0].SelfAttention.relative_attention_bias(x)
        x = x.permute(2, 0, 1).unsqueeze(0)
        positions2 = torch.arange(
            decoder_length + past_decoder_length, device=input_ids.device
        )
        mask = (positions2 > positions.unsqueeze(1)).to(x.dtype)
        y = (torch.finfo(mask.dtype).min * mask)[None, None]
        y = y.expand(batch_size, -1, -1, -1)
        mask = x + y[..., : decoder_length + past_decoder_length]
        x = 1.0 - encoder_attention_mask[:, None, None].to(mask.dtype)
        x = x * torch.finfo(x.dtype).min
        mask2 = x[..., : cache[0].past_encoder_key.shape[2]]
        x = self.shared(input_ids)
        for block, layer_cache in zip(self.block, cache):
            x = block(x, None, mask2, mask, layer_cache)
        return self.final_layer_norm(x)


class EncoderSelfAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q = nn.Linear(32, 32, bias=False)
        self.k = nn.Linear(32, 32, bias=False)
        self.v = nn.Linear(32, 32, bias=False)
        self.o = nn.Linear(32, 32, bias=False)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        batch_size = x.shape[0]
        query = self.q(x).unflatten(-1, (4, 8)).transpose(1, 2)
        key = self.k(x).unflatten(-1, (4, 8)).transpose(1, 2)
        value = self.v(x).unflatten(-1, (4, 8)).transpose(1, 2)
        x = F.scaled_dot_product_attention(query, key, value, mask, scale=1.0)
        return self.o(x.transpose(1, 2).reshape(batch_size, -1, 32))


class EncoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer_norm = nn.RMSNorm(32, eps=1e-06)
        self.SelfAttention = EncoderSelfAttention()

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return x + self.SelfAttention(self.layer_norm(x), mask)


class EncoderBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.ModuleList([EncoderLayer(), LayerWithDenseReluDense()])

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.layer[1](self.layer[0](x, mask))


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.block = nn.ModuleList(EncoderBlock() for _ in range(2))
        self.final_layer_norm = nn.RMSNorm(32, eps=1e-06)
        self.block[0].layer[0].SelfAttention.relative_attention_bias = nn.Embedding(
            32, 4
        )

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, shared: nn.Module
    ) -> Tensor:
        encoder_length = input_ids.shape[1]
        x = shared(input_ids)
        positions = torch.arange(encoder_length, device=input_ids.device).unsqueeze(1)
        positions2 = torch.arange(encoder_length, device=input_ids.device).unsqueeze(0)
        y = positions2 - positions
        z = y.abs()
        log = (((z.float() / 8.0).log() / 2.7725887 * 8.0).long() + 8).clamp(max=15)
        y = (y > 0).long() * 16 + torch.where(z < 8, z, log)
        y = self.block[0].layer[0].SelfAttention.relative_attention_bias(y)
        y = y.permute(2, 0, 1).unsqueeze(0)
        z = 1.0 - attention_mask[:, None, None].to(x.dtype)
        mask = y + (z * torch.finfo(x.dtype).min)[..., :encoder_length]
        for block in self.block:
            x = block(x, mask)
        return self.final_layer_norm(x)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.decoder = Decoder()
        self.lm_head = nn.Linear(32, 64, bias=False)
        self.encoder = Encoder()

    def run_decoder(
        self,
        encoder_attention_mask: Tensor,
        input_ids: Tensor,
        encoder_hidden_states: Tensor,
        last: int = 0,
    ) -> tuple[Tensor, ...]:
        cache = [Cache() for _ in range(2)]
        x = self.decoder(
            input_ids, encoder_hidden_states, encoder_attention_mask, cache
        )
        logits = self.lm_head(x[:, -last:])
        return logits, *[getattr(cache[i], kind) for i, kind in PAST.values()]

    def run_decoder_with_past(self, *args: Tensor, **kwargs: Tensor) -> tuple:
        inputs = Inputs(*args, **kwargs)
        cache = [Cache() for _ in range(2)]
        for name, (i, kind) in PAST.items():
            setattr(cache[i], "past_" + kind, getattr(inputs, name))
        x = self.decoder.with_past(
            inputs.input_ids, inputs.encoder_attention_mask, cache
        )
        logits = self.lm_head(x)
        return logits, *[getattr(cache[i], kind) for i, kind in PRESENT.values()]

    def run_encoder(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.encoder(input_ids, attention_mask, self.decoder.shared)

    def forward(
        self,
        input_ids: Tensor,
        decoder_input_ids: Tensor,
        attention_mask: Tensor | None = None,
        last: int = 0,
    ) -> tuple[Tensor, tuple]:
        """The logits for `decoder_input_ids`, and the cache that step() goes on from."""
        if attention_mask is None:
            attention_mask = decoder_input_ids.new_ones(input_ids.shape[:2])
        hidden = self.run_encoder(input_ids, attention_mask)
        new = decoder_input_ids.shape[1]
        logits, *present = self.run_decoder(
            attention_mask, decoder_input_ids, hidden, last=last
        )
        return logits, (new, dict(zip(PAST, present)), attention_mask)

    def step(self, input_ids: Tensor, cache: tuple) -> tuple[Tensor, tuple]:
        """The logits of a token that follows those in `cache`, and the next cache."""
        seen, past, attention_mask = cache
        new = input_ids.shape[1]
        logits, *present = self.run_decoder_with_past(attention_mask, input_ids, **past)
        return logits, (seen + new, past | dict(zip(PRESENT, present)), attention_mask)

    @torch.no_grad()
    def generate(
        self,
        input_ids: Tensor,
        decoder_input_ids: Tensor,
        attention_mask: Tensor | None = None,
        max_new_tokens: int = 32,
        temperature: float | None = None,
        top_k: int | None = None,
        top_p: float | None = None,
        eos_token_id: int | list[int] | None = None,
    ) -> Tensor:
        """The decoder's old and new tokens. A row that has ended repeats its end."""
        logits, cache = self(input_ids, decoder_input_ids, attention_mask, last=1)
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
