# Nodes: Tokenize
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: string [N]

Outputs:
    y: string [N, ?]
"""

import re
from collections.abc import Sequence

import numpy as np
from torch import nn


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
) -> np.ndarray:
    """The matches of `pattern` in each string, or what lies between `separators`."""
    rows = []
    for text in x.flat:
        tokens = re.findall(pattern, text) if pattern else [text]
        for separator in separators:
            tokens = [part for token in tokens for part in re.split(separator, token)]
        rows.append([token for token in tokens if len(token) >= min_length])
    if mark and any(rows):
        rows = [["\x02", *row, "\x03"] for row in rows]
    return padded_rows(rows, x.shape, pad)


class Model(nn.Module):
    def forward(self, x: np.ndarray) -> np.ndarray:
        return tokenize(x, pad="#", pattern="[a-z]+", min_length=2, mark=True)
