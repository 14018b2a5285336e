"""Operations on strings, which are numpy arrays of `str` objects."""

import json
import math
import re
from collections.abc import Collection, Sequence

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


def change_case(text: str, case: str) -> str:
    """Letter by letter, so that the length stays: the upper case of ß is ß."""
    if case == "lower":
        return "".join(letter.lower()[0] for letter in text)
    if case == "upper":
        return "".join(c.upper() if len(c.upper()) == 1 else c for c in text)
    return text


def normalize_strings(
    x: np.ndarray,
    case: str = "none",
    stopwords: Collection[str] = (),
    case_sensitive: bool = False,
) -> np.ndarray:
    """Drop the stop words and change the case. If none is left, "" stands in."""
    compared = "none" if case_sensitive else "lower"
    dropped = {change_case(word, compared) for word in stopwords}
    kept = [word for word in x.flat if change_case(word, compared) not in dropped]
    words = [change_case(word, case) for word in kept] or [""]
    return np.array(words, dtype=object).reshape(*x.shape[:-1], len(words))


def full_match(x: np.ndarray, pattern: str, device: torch.device) -> Tensor:
    """Whether each whole string matches."""
    found = [re.fullmatch(pattern, text) is not None for text in x.flat]
    return torch.tensor(found, dtype=torch.bool, device=device).reshape(x.shape)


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
