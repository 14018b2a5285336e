"""Other values for the same inputs, to wake layers that normal noise leaves idle."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from onnx_import.ir.core.transforms import Array
from onnx_import.verify.inputs import InputMaker
from onnx_import.verify.oracle import Feed

_MOST_SETTING_SIZE = 4
_FLOAT_SETTINGS = (-100, -1, 0, 1e-3, 0.1, 0.5, 1, 10, 100, 1e3, 1e4)
_INTEGER_SETTINGS = (1, 2, 3, 5, 10, 100)  # a division by zero can kill the process
# Beside the plain values come those of quiet signals, pixels and 16-bit audio.
_SCALES = (1, 5, 0.2, 30, 0.01, 255, 1e-3, 4000)


def varied(feed: Feed, maker: InputMaker, number: int) -> Feed:
    """The first variation opens thresholds and limits as their names suggest."""
    rng = np.random.default_rng(number)
    arrays = {n: v for n, v in feed.items() if isinstance(v, np.ndarray)}
    has_data = any(value.size > _MOST_SETTING_SIZE for value in arrays.values())
    changed = {}
    for name, value in arrays.items():
        if "mask" in name.lower() or value.dtype.kind not in "fiub" or not value.size:
            continue
        is_setting = has_data and value.size <= _MOST_SETTING_SIZE and value.ndim <= 1
        if is_setting or (value.size == 1 and maker.compared_with(name)):
            new = _setting(name, value, maker, rng, by_name=number == 0)
        elif value.dtype.kind == "f":
            new = _signal(value, number, rng) * _SCALES[number // 2 % len(_SCALES)]
        else:
            continue
        changed[name] = np.broadcast_to(new, value.shape).astype(value.dtype)
    return feed | changed


def _setting(
    name: str, value: Array, maker: InputMaker, rng: np.random.Generator, by_name: bool
) -> Any:
    if value.dtype.kind == "b":
        return rng.integers(0, 2, value.shape)
    if maker.is_divisor(name):
        return value
    is_float = value.dtype.kind == "f"
    if by_name:
        if re.search("iou|nms", name.lower()):
            return 0.5
        if re.search("max|high|upper|top|limit", name.lower()):
            return 1e4 if is_float else 100
        return 0 if is_float and re.search("min|low|thr|conf", name.lower()) else value
    near = [c + step for c in maker.compared_with(name) for step in (-1, 0, 1)]
    usual = _FLOAT_SETTINGS if is_float else _INTEGER_SETTINGS
    return rng.choice(near if near and rng.random() < 0.6 else usual, value.shape)


def _signal(noise: Array, number: int, rng: np.random.Generator) -> Array:
    """Noise averages out in a deep model, where levels, waves and edges do not."""
    if number % 2 == 0:
        return noise
    waves = np.ones(noise.shape)
    for place in np.ix_(*(np.arange(size) for size in noise.shape)):
        frequency = np.exp(rng.uniform(np.log(0.01), 0))
        waves *= np.cos(frequency * place + rng.uniform(0, 2 * np.pi))
    shapes = (np.abs(noise), waves, -np.abs(noise), waves > 0, np.sign(waves))
    # Without some noise, equal values leave it to rounding which is the largest.
    return np.asarray(shapes[number // 2 % len(shapes)] + noise / 20)
