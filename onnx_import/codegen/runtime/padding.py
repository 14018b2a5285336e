"""Padding that F.pad cannot do. Pads are in its order, from the last axis back."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def reorder_pads(
    pads: Sequence[int], ndim: int, axes: Sequence[int] | None = None
) -> list[int]:
    """From ONNX's order, all starts and then all ends, to that of F.pad."""
    result, count = [0] * 2 * ndim, len(pads) // 2
    for i, axis in enumerate(range(count) if axes is None else axes):
        place = 2 * (ndim - 1 - axis % ndim)
        result[place : place + 2] = pads[i], pads[i + count]
    return result


def pad_with(x: Tensor, pads: Sequence[int], value: Tensor | None = None) -> Tensor:
    """Like F.pad, but the value is a tensor, and cropping may reach into the padding."""
    added = [max(pad, 0) for pad in pads]
    y = F.pad(x, added)
    if value is not None:
        inside = F.pad(torch.ones_like(x, dtype=torch.bool), added)
        y = torch.where(inside, y, value.reshape(()))
    return F.pad(y, [min(pad, 0) for pad in pads]) if min(pads, default=0) < 0 else y


def pad_repeating(x: Tensor, pads: Sequence[int], mode: str) -> Tensor:
    """Like F.pad, for any axes, amounts and dtype. Negative pads crop first."""
    for i, (before, after) in enumerate(zip(pads[::2], pads[1::2])):
        dim, start = x.ndim - 1 - i, max(-before, 0)
        size = x.shape[dim] - start - max(-after, 0)
        if before == after == 0:
            continue
        index = torch.arange(-max(before, 0), size + max(after, 0), device=x.device)
        if mode == "circular":
            index = index % size
        elif mode == "reflect" and size > 1:
            index = size - 1 - (index % (2 * size - 2) - size + 1).abs()
        x = x[(slice(None),) * dim + (index.clamp(0, size - 1) + start,)]
    return x


def pad_strings(
    x: np.ndarray, pads: Sequence[int], mode: Any, value: str = ""
) -> np.ndarray:
    """Pad an array of strings in one of numpy's modes. Negative pads crop first."""
    pairs = list(zip(pads[::2], pads[1::2]))[::-1]
    pairs = [(0, 0)] * (x.ndim - len(pairs)) + pairs
    x = x[tuple(slice(max(-a, 0), b if b < 0 else None) for a, b in pairs)]
    index = np.pad(
        np.arange(1, x.size + 1).reshape(x.shape), np.maximum(pairs, 0), mode
    )
    return np.array([value, *x.flat], dtype=object)[index]
