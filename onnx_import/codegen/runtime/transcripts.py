"""What surrounds a decoder: banning repeats, and aligning tokens in time."""

import numpy as np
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


def dynamic_time_warping(costs: Tensor) -> Tensor:
    """The rows and the columns of the cheapest path between two corners of a matrix."""
    rows, columns = costs.shape[-2:]
    matrix = costs.float().numpy(force=True).reshape(rows, columns)
    totals = np.full((rows + 1, columns + 1), np.inf, dtype=np.float32)
    totals[0, 0] = 0
    moves = np.zeros((rows, columns), dtype=np.int8)
    for diagonal in range(rows + columns - 1):
        i = np.arange(max(0, diagonal - columns + 1), min(rows, diagonal + 1))
        j = diagonal - i
        both, up, left = totals[i, j], totals[i, j + 1], totals[i + 1, j]
        # As in Whisper, any tie goes to the left.
        wins = [(both < up) & (both < left), (up < both) & (up < left)]
        moves[i, j] = np.select(wins, [0, 1], 2)
        totals[i + 1, j + 1] = np.select(wins, [both, up], left) + matrix[i, j]
    path, row, column = [], rows - 1, columns - 1
    while row >= 0 and column >= 0:
        path.append((row, column))
        down, across = [(1, 1), (1, 0), (0, 1)][moves[row, column]]
        row, column = row - down, column - across
    return costs.new_tensor(path[::-1], dtype=torch.int32).reshape(-1, 2).T
