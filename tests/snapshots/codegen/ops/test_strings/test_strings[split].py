# Nodes: StringSplit
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: string [N]

Outputs:
    y: string [N, ?]
    n: int64 [N]
"""

import re
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn


def padded_rows(rows: list[list[str]], shape: Sequence[int], pad: str) -> np.ndarray:
    """An array with `shape` and one more axis, as long as the longest row."""
    width = max(map(len, rows), default=0)
    padded = [row + [pad] * (width - len(row)) for row in rows]
    return np.array(padded, dtype=object).reshape(*shape, width)


def split_strings(
    x: np.ndarray, device: torch.device, delimiter: str = "", max_splits: int = -1
) -> tuple[np.ndarray, Tensor]:
    """The parts of each string and their number. Runs of spaces delimit by default."""

    def split(text: str) -> list[str]:
        text = text if delimiter else text.strip(" ")
        if not text or max_splits == 0:
            return [text] if text else []
        if delimiter:
            return text.split(delimiter, max_splits)
        return re.split(" +", text, maxsplit=max(max_splits, 0))

    rows = [split(text) for text in x.flat]
    counts = torch.tensor([len(row) for row in rows], dtype=torch.int64, device=device)
    return padded_rows(rows, x.shape, ""), counts.reshape(x.shape)


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # Tells forward() where the model has been moved.
        self._anchor = nn.Buffer(torch.empty(0), persistent=False)

    def forward(self, x: np.ndarray) -> tuple[np.ndarray, Tensor]:
        parts, counts = split_strings(x, self._anchor.device)
        return parts, counts
