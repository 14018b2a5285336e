"""Conversions that `Tensor.to` does not have."""

import math
from decimal import Decimal

import numpy as np
import torch
from torch import Tensor


def saturate_to(x: Tensor, dtype: torch.dtype) -> Tensor:
    """Convert to a float8 type; what is too large becomes its largest number."""
    largest = torch.finfo(dtype).max
    return x.float().clamp(-largest, largest).to(dtype)


def to_e4m3fn_or_nan(x: Tensor) -> Tensor:
    """Convert to float8_e4m3fn; what rounds to more than 448 becomes NaN."""
    x = x.float()
    return x.masked_fill(x.abs() > 464, torch.nan).to(torch.float8_e4m3fn)


def to_power_of_two(x: Tensor, rounding: str = "up", saturate: bool = True) -> Tensor:
    """Convert to float8_e8m0fnu, rounding "up", "down" or to the "nearest"."""
    x = x.double().abs()
    if saturate:
        x = x.clamp(2.0**-127, 2.0**127)
    fraction, exponent = torch.frexp(x)
    if rounding != "down":
        exponent = exponent + (fraction > 0.5 if rounding == "up" else fraction >= 0.75)
    is_in_range = (x >= 2.0**-127) & (x <= 2.0**127)
    bits = torch.where(is_in_range, exponent + 126, 255)
    return bits.to(torch.uint8).view(torch.float8_e8m0fnu)


def round_to_minifloat(x: Tensor, exponent_bits: int, mantissa_bits: int) -> Tensor:
    """The nearest 4- or 6-bit float, as float32. These have no NaN or infinity."""
    bias = 2 ** (exponent_bits - 1) - 1
    largest = (2 - 2.0**-mantissa_bits) * 2 ** (bias + 1)
    x = x if x.dtype.itemsize > 4 and x.is_floating_point() else x.float()
    x = x.nan_to_num().clamp(-largest, largest)
    step = torch.full_like(x, 2.0 ** (1 - bias - mantissa_bits))
    for exponent in range(2 - bias, bias + 2):
        step = step.masked_fill(
            x.abs() >= 2.0**exponent, 2.0 ** (exponent - mantissa_bits)
        )
    return ((x / step).round() * step).float()


def wrap_to_bits(x: Tensor, bits: int, signed: bool) -> Tensor:
    """Keep the low bits of each integer, in int8 or uint8.

    A float is rounded, and gives 0 if it is out of range.
    """
    lowest = -(2 ** (bits - 1)) if signed else 0
    if x.is_floating_point():
        x = x if x.dtype.itemsize > 4 else x.float()
        x = x.trunc() + (2 * x.frac()).trunc()  # halves round away from zero
        x = x.where((x >= lowest) & (x < lowest + 2**bits), 0)
    wrapped = (x.long() - lowest) % 2**bits + lowest
    return wrapped.to(torch.int8 if signed else torch.uint8)


def float4_from_bits(bits: Tensor) -> Tensor:
    """Read the low 4 bits as a sign, 2 bits of exponent and 1 of mantissa."""
    exponent, mantissa = (bits >> 1 & 3).float(), (bits & 1) / 2
    size = torch.where(exponent > 0, (1 + mantissa) * 2 ** (exponent - 1), mantissa)
    return torch.where(bits & 8 > 0, -size, size)


def float4_to_bits(x: Tensor) -> Tensor:
    """The bits of 4-bit floats: their sizes are 0, 0.5, 1, 1.5, 2, 3, 4 and 6."""
    size = x.abs()
    return torch.minimum(2 * size, size + 2).clamp(max=7).long() + 8 * x.signbit()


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
