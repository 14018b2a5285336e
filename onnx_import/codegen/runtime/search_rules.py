"""Rules for a search. Each changes the next token's scores, given the tokens so far."""

from typing import NamedTuple

import torch
from torch import Tensor

from onnx_import.codegen.runtime.ngrams import ban_repeated_ngrams


def forbid(scores: Tensor, forbidden: Tensor) -> Tensor:
    return scores.masked_fill(forbidden, torch.finfo(scores.dtype).min)


class RepetitionPenalty(NamedTuple):
    penalty: float

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        seen = torch.zeros_like(scores, dtype=torch.bool).scatter(
            1, tokens.long(), True
        )
        lowered = torch.where(scores < 0, scores * self.penalty, scores / self.penalty)
        return lowered.where(seen, scores)


class NoRepeatedNGram(NamedTuple):
    size: int

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        banned = ban_repeated_ngrams(tokens, torch.zeros_like(scores), self.size)
        return forbid(scores, banned.isneginf())


class AllowedTokens(NamedTuple):
    mask: Tensor

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        return forbid(scores, self.mask == 0)


class AllowedFirstTokens(NamedTuple):
    """`masks` has a row for each prompt."""

    masks: Tensor
    prompt_length: int

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        if tokens.shape[1] > self.prompt_length:
            return scores
        beams = len(scores) // len(self.masks)
        return forbid(scores, self.masks.repeat_interleave(beams, dim=0) == 0)


class MinLength(NamedTuple):
    length: int
    eos_token_id: int

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        if tokens.shape[1] >= self.length:
            return scores
        ids = torch.arange(scores.shape[1], device=scores.device)
        return forbid(scores, ids == self.eos_token_id)


class Temperature(NamedTuple):
    """A value of 0 or less changes nothing."""

    value: float

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        return scores / self.value if self.value > 0 else scores


class TopP(NamedTuple):
    """Keeps the likeliest tokens that together reach the probability `p`."""

    p: float
    min_tokens: int
    fill: float

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        ordered, order = scores.sort(dim=1, descending=True)
        shares = ordered.softmax(dim=1)
        surplus = shares.cumsum(dim=1) - shares >= self.p
        surplus[:, : self.min_tokens] = False
        return scores.masked_fill(surplus.scatter(1, order, surplus), self.fill)


class WhisperTimestamps(NamedTuple):
    """Timestamps, the tokens from `first` on, come in pairs and never go back."""

    first: int
    eos_token_id: int
    never: tuple[int, ...]
    only_before: tuple[int, ...]  # the first timestamp and the token after it
    enabled: bool = True

    def __call__(self, scores: Tensor, tokens: Tensor) -> Tensor:
        if not self.enabled:
            return scores
        ids = torch.arange(scores.shape[1], device=scores.device)
        rows = [self.forbidden(ids, row) for row in tokens.tolist()]
        scores = forbid(scores, torch.stack(rows))
        words, times = scores[:, : self.first], scores[:, self.first :]
        is_due = times.logsumexp(dim=1) > words.amax(dim=1)
        return forbid(scores, is_due[:, None] & (ids < self.first))

    def forbidden(self, ids: Tensor, tokens: list[int]) -> Tensor:
        is_time = ids >= self.first
        times = [token for token in tokens if token >= self.first]
        has_begun = any(token >= self.first for token in tokens[:-1])
        forbidden = torch.isin(ids, ids.new_tensor(self.never))
        if has_begun:
            forbidden |= torch.isin(ids, ids.new_tensor(self.only_before))
        else:
            forbidden |= ids > self.first + 50  # the text starts within a second
        if tokens[-1] < self.first:
            return forbidden | (is_time & (ids <= times[-1])) if times else forbidden
        if has_begun and tokens[-2] < self.first:  # the first of a pair
            return forbidden | (ids < self.eos_token_id) | (is_time & (ids < times[-1]))
        return forbidden | is_time
