"""Cutting strings into tokens, and hashing them."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from onnx_import.codegen.runtime.text import padded_rows


def first_match(pattern: str, text: str, start: int) -> re.Match[str] | None:
    return re.compile(pattern).search(text, start)


def longest_match(pattern: str, text: str, start: int) -> re.Match[str] | None:
    """Of the matches that begin first, the one that ends last."""
    best, longer = None, first_match(pattern, text, start)
    while longer:
        best, rest = longer, len(text) - longer.end()
        leaves_less = re.compile(f"(?:{pattern})(?!(?s:.{{{rest}}}))")
        longer = leaves_less.match(text, best.start())
    return best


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


def murmur_hash3(key: bytes, seed: int) -> int:
    """The 32-bit form of MurmurHash3."""

    def rotate(word: int, bits: int) -> int:
        word %= 2**32
        return (word << bits | word >> 32 - bits) % 2**32

    state = seed
    for start in range(0, len(key), 4):
        word = int.from_bytes(key[start : start + 4], "little")
        state ^= rotate(word * 0xCC9E2D51, 15) * 0x1B873593 % 2**32
        if start + 4 <= len(key):
            state = (rotate(state, 13) * 5 + 0xE6546B64) % 2**32
    state ^= len(key)
    state = (state ^ state >> 16) * 0x85EBCA6B % 2**32
    state = (state ^ state >> 13) * 0xC2B2AE35 % 2**32
    return state ^ state >> 16


def hash_elements(
    x: Tensor | np.ndarray, device: torch.device, seed: int = 0
) -> Tensor:
    """The hash of each string in UTF-8, or of each number's bytes."""
    if isinstance(x, Tensor):
        keys = [number.tobytes() for number in x.numpy(force=True).flat]
    else:
        keys = [text.encode() for text in x.flat]
    hashes = [murmur_hash3(key, seed) for key in keys]
    return torch.tensor(hashes, dtype=torch.int64, device=device).reshape(x.shape)
