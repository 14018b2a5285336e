# Nodes: Binary CausalBias Concat DotProductAttention Full Gather GreedySearch Linear PaddingBias Reshape Split Stack Transpose Unary
"""PyTorch version of an ONNX model (opset 17).

Inputs:
    ids: int32 [B, S]
    max_length: int32 [1]
    min_length: int32 [1]
    repetition_penalty: float32 [1]
    allowed: int32 [V]

Outputs:
    text: int32 [B, L]
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class RepetitionPenalty(NamedTuple):
    penalty: float

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        seen = torch.zeros_like(scores, dtype=torch.bool).scatter(
            1, tokens.long(), True
        )
        lowered = torch.where(scores < 0, scores * self.penalty, scores / self.penalty)
        return lowered.where(seen, scores)


def ban_repeated_ngrams(tokens: Tensor, scores: Tensor, size: int) -> Tensor:
    """Give -inf to each next token that would repeat an n-gram of `tokens`."""
    length = tokens.shape[1]
    if length < size:
        return scores
    ngrams = tokens.unfold(1, size, 1)
    repeats = (ngrams[..., :-1] == tokens[:, None, length - size + 1 :]).all(dim=2)
    counts = torch.zeros_like(scores, dtype=torch.int64)
    counts = counts.scatter_add(1, ngrams[..., -1].long(), repeats.long())
    return scores.masked_fill(counts > 0, -torch.inf)


def forbid(scores: Tensor, forbidden: Tensor) -> Tensor:
    return scores.masked_fill(forbidden, torch.finfo(scores.dtype).min)


class NoRepeatedNGram(NamedTuple):
    size: int

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        banned = ban_repeated_ngrams(tokens, torch.zeros_like(scores), self.size)
        return forbid(scores, banned.isneginf())


class AllowedTokens(NamedTuple):
    mask: Tensor

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        return forbid(scores, self.mask == 0)


class MinLength(NamedTuple):
    length: int
    eos_token_id: int

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        if tokens.shape[1] >= self.length:
            return scores
        ids = torch.arange(scores.shape[1], device=scores.device)
        return forbid(scores, ids == self.eos_token_id)


def batch_axis(x: Tensor) -> int:
    """A cache with five axes has keys and values stacked in front."""
    return 1 if x.ndim == 5 else 0


class Search:
    """The tokens so far, and the decoder's cache, with one row for each beam.

    Call `step` with the decoder's results until `done`. Each of the `rules` takes
    the scores of the next token and the tokens so far, and gives new scores.
    """

    num_beams = 1

    def __init__(
        self,
        prompt: Tensor,
        cache: Sequence[Tensor],
        max_length: int,
        eos_token_id: int,
        pad_token_id: int,
        rules: Sequence[Callable[[Tensor, Tensor], Tensor]] = (),
        prompt_mask: Tensor | None = None,
    ) -> None:
        if max_length <= prompt.shape[1]:
            raise ValueError(f"a max_length of {max_length} leaves no room for a token")
        self.max_length, self.rules = max_length, rules
        self.eos_token_id, self.pad_token_id = eos_token_id, pad_token_id
        self.tokens = self.repeat(prompt)
        self.cache = [self.repeat(x) for x in cache]
        self.is_word = self.tokens != pad_token_id
        self.mask = self.is_word if prompt_mask is None else self.repeat(prompt_mask)
        self.finished = prompt.new_zeros(len(prompt), dtype=torch.bool)
        self.steps = 0

    @property
    def done(self) -> bool:
        return self.tokens.shape[1] == self.max_length or bool(self.finished.all())

    @property
    def new_tokens(self) -> Tensor:
        """Those that are not in the cache yet."""
        return self.tokens[:, -1:] if self.steps else self.tokens

    @property
    def position_ids(self) -> Tensor:
        """Of the new tokens. Padding does not count."""
        counts = self.is_word.cumsum(1, dtype=torch.int32)
        if self.steps:
            return counts[:, -1:] + self.steps - 1
        return (counts - 1) * self.is_word

    @property
    def attention_mask(self) -> Tensor:
        return F.pad(self.mask.int(), (0, self.steps), value=1)

    def repeat(self, x: Tensor) -> Tensor:
        """From one row for each prompt to one for each beam."""
        return x.repeat_interleave(self.num_beams, dim=batch_axis(x))

    def apply_rules(self, scores: Tensor) -> Tensor:
        for rule in self.rules:
            scores = rule(scores, self.tokens)
        return scores

    def padded(self, tokens: Tensor) -> Tensor:
        room = self.max_length - tokens.shape[-1]
        return F.pad(tokens, (0, room), value=self.pad_token_id)


def last_logits(logits: Tensor) -> Tensor:
    return logits[:, -1].to(torch.promote_types(logits.dtype, torch.float32))


class GreedySearch(Search):
    def choose(self, scores: Tensor) -> Tensor:
        return scores.argmax(dim=1)

    def step(self, logits: Tensor, cache: Sequence[Tensor]) -> None:
        """Add one token to each row. The end of a text becomes padding."""
        chosen = self.choose(self.apply_rules(last_logits(logits))).int()
        self.finished |= chosen == self.eos_token_id
        chosen = chosen.masked_fill(self.finished, self.pad_token_id)
        self.tokens = torch.cat([self.tokens, chosen[:, None]], dim=1)
        self.cache = list(cache)
        self.steps += 1

    def sequences(self) -> Tensor:
        return self.padded(self.tokens)


def padding_bias(mask: Tensor, key: Tensor, fill: float = -10000.0) -> Tensor:
    """An additive attention mask that holds `fill` for padding.

    `mask` is positive for real tokens. As a vector, it holds where each sequence
    ends, and then perhaps where each starts.
    """
    batch, _, length, _ = key.shape
    if mask.ndim == 1:
        keys = torch.arange(length, device=key.device)
        starts = mask[batch:, None] if mask.shape[0] == 2 * batch else 0
        mask = (keys >= starts) & (keys < mask[:batch, None])
    keep = (mask > 0)[:, None, None] if mask.ndim == 2 else (mask > 0)[:, None]
    return key.new_zeros(()).where(keep, max(fill, torch.finfo(key.dtype).min))


def hide_future(
    query: Tensor, key: Tensor, bias: Tensor | None = None, offset: int = 0
) -> Tensor:
    """An additive causal mask. The last query sees every key."""
    queries = torch.arange(query.shape[2], device=key.device)[:, None]
    keys = torch.arange(key.shape[2], device=key.device)
    visible = (keys <= offset + queries) | (queries == query.shape[2] - 1)
    bias = key.new_zeros(()) if bias is None else bias
    return bias.where(visible, torch.finfo(key.dtype).min)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(nn.init.normal_(torch.empty(12, 4), std=0.02))
        self.table2 = nn.Parameter(nn.init.normal_(torch.empty(32, 4), std=0.02))
        self.linear = nn.Linear(4, 12)
        self.linear2 = nn.Linear(4, 12, bias=False)

    def forward(
        self,
        ids: Tensor,
        max_length: Tensor,
        min_length: Tensor,
        repetition_penalty: Tensor,
        allowed: Tensor,
    ) -> Tensor:
        batch = ids.shape[0]
        x = torch.zeros(
            2, batch, 2, 0, 2, dtype=repetition_penalty.dtype, device=ids.device
        )
        cache = [x]
        rules = [
            RepetitionPenalty(repetition_penalty.item()),
            NoRepeatedNGram(2),
            AllowedTokens(allowed),
            MinLength(min_length.item(), eos_token_id=5),
        ]
        search = GreedySearch(
            ids,
            cache,
            max_length=max_length.item(),
            eos_token_id=5,
            pad_token_id=0,
            rules=rules,
        )
        while not search.done:
            x = self.table[search.new_tokens] + self.table2[search.position_ids]
            q, k, v = self.linear(x).chunk(3, dim=-1)
            query = q.unflatten(-1, (2, 2)).transpose(1, 2)
            (past_0,) = search.cache
            key = torch.cat([past_0[0], k.unflatten(-1, (2, 2)).transpose(1, 2)], dim=2)
            x = past_0[1]
            value = torch.cat([x, v.unflatten(-1, (2, 2)).transpose(1, 2)], dim=2)
            x = padding_bias(search.attention_mask, key)
            mask = hide_future(query, key, bias=x, offset=past_0.shape[3])
            x = F.scaled_dot_product_attention(query, key, value, mask)
            logits = self.linear2(x.transpose(1, 2).flatten(2).sin())
            search.step(logits, [torch.stack([key, value])])
        return search.sequences()
