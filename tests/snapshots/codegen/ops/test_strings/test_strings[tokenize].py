# Nodes: Tokenize
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: string [N]

Outputs:
    y: string [N, ?]
"""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from torch import nn


def first_match(pattern: str, text: str, start: int) -> re.Match[str] | None:
    return re.compile(pattern).search(text, start)


def padded_rows(rows: list[list[str]], shape: Sequence[int], pad: str) -> np.ndarray:
    """An array with `shape` and one more axis, as long as the longest row."""
    width = max(map(len, rows), default=0)
    padded = [row + [pad] * (width - len(row)) for row in rows]
    return np.array(padded, dtype=object).reshape(*shape, width)


def tokenize(
    x: np.ndarray,
    pad: str,
    pattern: str = "",
    separators: Sequence[str] = (),
    min_length: int = 1,
    mark: bool = False,
    search: Callable[[str, str, int], re.Match[str] | None] = first_match,
) -> np.ndarray:
    """The matches of `pattern` in each string, or what lies between `separators`."""

    def find(text: str) -> Iterator[str]:
        start = 0
        while start < len(text) and (match := search(pattern, text, start)):
            yield match[0]
            start = match.end() if len(match[0]) >= min_length else match.start() + 1

    def split(text: str, separator: str) -> Iterator[str]:
        start = 0
        while start < len(text) and (match := search(separator, text, start)):
            yield text[start : match.start()]
            start = max(match.end(), match.start() + 1)
        yield text[start:]

    rows = []
    for text in x.flat:
        tokens = list(find(text)) if pattern else [text]
        for separator in separators:
            tokens = [part for token in tokens for part in split(token, separator)]
        rows.append([token for token in tokens if len(token) >= min_length])
    if mark and any(rows):
        rows = [["\x02", *row, "\x03"] for row in rows]
    return padded_rows(rows, x.shape, pad)


class Model(nn.Module):
    def forward(self, x: np.ndarray) -> np.ndarray:
        return tokenize(x, pad="#", pattern="[a-z]+", min_length=2, mark=True)
