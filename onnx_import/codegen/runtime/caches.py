"""Caches of keys and values that slide, lie in pages, or are quantized."""

import torch
from torch import Tensor

from onnx_import.codegen.runtime.attention import write_cache


def slide_cache(
    past: Tensor, new: Tensor, start: Tensor, lengths: Tensor, window: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Append to a cache of fixed size, which when full drops all but the last `window`.

    Gives the old and new rows together, the position of the first of these,
    and the next cache. `new` begins at position `start` and ends at `lengths`.
    """
    capacity = max(past.shape[2], window)
    stride = capacity - window + 1

    def dropped(tokens: Tensor) -> Tensor:
        return (tokens - window).clamp(min=0) // stride * stride

    first, next_first = dropped(start), dropped(lengths)
    joined = write_cache(past, new, start - first, capacity + new.shape[2])
    rows = torch.arange(capacity, device=past.device)[:, None]
    index = (next_first - first)[:, None, None, None] + rows
    kept = joined.take_along_dim(index.clamp(max=joined.shape[2] - 1), dim=2)
    is_used = rows < (lengths - next_first)[:, None, None, None]
    return joined, first, kept.where(is_used, 0)


def dequantize_cache(codes: Tensor, scale: Tensor | float) -> Tensor:
    """A byte of uint8 holds two codes of 4 bits, with the first in its low half."""
    if codes.dtype == torch.uint8:
        codes = torch.stack([codes & 15, codes >> 4], dim=-1).flatten(-2).float() - 8
    return codes.float() * scale


def quantize_for_cache(
    x: Tensor, scale: Tensor | float, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    """The codes of `x`, and `x` rounded to them. Gradients pass the rounding."""
    steps = x.detach().float() / scale
    if dtype == torch.uint8:
        halves = (steps.round().clamp(-8, 7) + 8).to(dtype)
        codes = halves[..., 0::2] | halves[..., 1::2] << 4
    elif dtype == torch.int8:
        codes = steps.round().clamp(-128, 127).to(dtype)
    else:
        codes = steps.clamp(-448, 448).to(dtype)
    return codes, dequantize_cache(codes, scale).to(x.dtype) + (x - x.detach())


def write_pages(
    cache: Tensor, new: Tensor, table: Tensor, sequence: Tensor, position: Tensor
) -> Tensor:
    """Put tokens into a cache of [pages, rows, heads, size].

    `table` lists the pages of each sequence.
    """
    rows = cache.shape[1]
    return cache.index_put((table[sequence, position // rows], position % rows), new)


def read_pages(cache: Tensor, table: Tensor, lengths: Tensor) -> Tensor:
    """The sequences as [batch, heads, length, size], with zeros after their ends."""
    tokens = cache[table].flatten(1, 2)
    is_used = torch.arange(tokens.shape[1], device=cache.device) < lengths[:, None]
    return tokens.where(is_used[:, :, None, None], 0).transpose(1, 2)
