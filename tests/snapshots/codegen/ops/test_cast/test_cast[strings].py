# Nodes: Cast
"""PyTorch version of an ONNX model (opset 21).

Inputs:
    x: float32 [6]
    s: string [3]

Outputs:
    a: string [6]
    b: float32 [6]
    c: int32 [3]
"""

import math
from decimal import Decimal

import numpy as np
import torch
from torch import Tensor, nn


def format_numbers(x: Tensor) -> np.ndarray:
    """Numbers as strings, with 8 significant digits for floats."""

    def text(number: float) -> str:
        if not x.is_floating_point():
            return f"{number:d}"
        return "NaN" if math.isnan(number) else f"{number:.8g}".replace("inf", "INF")

    return np.array(list(map(text, x.flatten().tolist())), object).reshape(x.shape)


def parse_floats(texts: np.ndarray) -> Tensor:
    return torch.from_numpy(texts.astype(np.float64))


def parse_integers(texts: np.ndarray) -> Tensor:
    """Fractions are cut off, and what does not fit in int64 wraps around."""
    numbers = [int(Decimal(text)) % 2**64 for text in texts.flat]
    return torch.from_numpy(np.array(numbers, np.uint64)).long().reshape(texts.shape)


class Model(nn.Module):
    def forward(self, x: Tensor, s: np.ndarray) -> tuple[np.ndarray, Tensor, Tensor]:
        value = format_numbers(x)
        y = parse_floats(value).to(x.device, x.dtype)
        return value, y, parse_integers(s).to(x.device).int()
