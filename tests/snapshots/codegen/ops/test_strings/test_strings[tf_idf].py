# Nodes: Binary CountNGrams
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: string [N]

Outputs:
    y: float32 [3]
"""

import json
import math

import numpy as np
import torch
from torch import Tensor, nn


class NGramCounter(nn.Module):
    """Counts known n-grams along the last axis, skipping up to `max_skip` items.

    The weights file holds the n-grams and their columns in `table`, as JSON.
    """

    def __init__(self, width: int, table_bytes: int, max_skip: int = 0) -> None:
        super().__init__()
        self.width, self.max_skip = width, max_skip
        self.columns: dict[tuple[str | int, ...], int] = {}
        self.lengths: set[int] = set()
        self.table = nn.Buffer(torch.zeros(table_bytes, dtype=torch.uint8))
        self.register_load_state_dict_post_hook(NGramCounter.read_table)

    def read_table(self, _: object) -> None:
        pairs = json.loads(bytes(self.table.tolist()).strip(b"\0") or "[]")
        self.columns = {tuple(gram): column for gram, column in pairs}
        self.lengths = set(map(len, self.columns))

    def find_columns(self, row: list[str | int]) -> list[int]:
        grams = (
            tuple(row[start : start + length * step : step])
            for length in self.lengths
            for step in range(1, 2 + (self.max_skip if length > 1 else 0))
            for start in range(len(row) - (length - 1) * step)
        )
        return [self.columns[gram] for gram in grams if gram in self.columns]

    def forward(self, x: Tensor | np.ndarray) -> Tensor:
        *batch, length = x.shape or (1,)
        counts = np.zeros((math.prod(batch), self.width), dtype=np.int64)
        for total, row in zip(counts, x.reshape(len(counts), length).tolist()):
            np.add.at(total, self.find_columns(row), 1)
        return (
            torch.from_numpy(counts).reshape(*batch, self.width).to(self.table.device)
        )


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.ngrams = NGramCounter(3, table_bytes=41, max_skip=1)
        self.scale = nn.Buffer(torch.tensor([2.0, 3.0, 0.5]))

    def forward(self, x: np.ndarray) -> Tensor:
        return self.ngrams(x).to(torch.float32) * self.scale
