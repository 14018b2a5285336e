"""The n-grams of a decoder's tokens: banning repeats, and hashing them."""

from typing import Any

import torch
from torch import Tensor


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


def hash_ngrams(
    tokens: Tensor,
    multipliers: Tensor,
    moduli: Tensor,
    size: int,
    fill: int,
    past: Tensor | None = None,
    resets: bool = False,
) -> tuple[Tensor, Tensor]:
    """The hashes of the n-grams that end at each token, and the next call's `past`.

    `fill` stands for what precedes a sequence. With `resets`, it also ends one.
    """
    batch, length = tokens.shape
    if past is None:
        past = tokens.new_full((batch, size - 1), fill)
    history = torch.cat([past, tokens], dim=1)
    mixed, hashes = tokens * multipliers[0], []
    has_ended = torch.zeros_like(tokens, dtype=torch.bool)
    for back, heads in enumerate(moduli.chunk(size - 1), start=1):
        earlier = history.narrow(1, size - 1 - back, length)
        if resets:
            has_ended = has_ended | (earlier == fill)
        mixed = mixed ^ earlier.masked_fill(has_ended, fill) * multipliers[back]
        hashes.append(mixed[..., None] % heads)
    return torch.cat(hashes, dim=2), history[:, length:]


def hash_packed_ngrams(
    tokens: Tensor, starts: Tensor, past: Tensor | None = None, **settings: Any
) -> tuple[Tensor, Tensor]:
    """`hash_ngrams` for sequences that lie end to end."""
    hashes, presents = [], []
    for index, sequence in enumerate(tokens.split(starts.diff().tolist())):
        own_past = None if past is None else past[index, None]
        own, present = hash_ngrams(sequence[None], past=own_past, **settings)
        hashes.append(own[0])
        presents.append(present)
    return torch.cat(hashes), torch.cat(presents)
