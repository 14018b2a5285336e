"""Keeping a decoder from repeating itself."""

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
