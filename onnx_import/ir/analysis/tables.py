"""Tell tables that a formula made from trained weights, by their contents."""

from __future__ import annotations

import numpy as np

from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.transforms import Array

MAX_ELEMENTS = 1 << 23  # a Fourier basis for 2,048 samples fits
MIN_LENGTH = 16  # of an axis, for its spectrum to say anything
NOISE_FLOOR = 1e-3  # trained rows lie above 3e-2, and formulas below 3e-4
FILTER_BANK = "mostly zeros, like a filter bank"
MAX_DENSITY = 0.3  # of a filter bank
_ROWS = 8  # that are tried along an axis
_SAMPLE = 4096  # elements
_PIECE_BYTES = 1 << 18


def formula_behind(data: TensorData) -> str:
    """What kind of table this is, or "" for what could be trained."""
    if not MIN_LENGTH <= data.size <= MAX_ELEMENTS:
        return ""
    array = next(data.pieces(_PIECE_BYTES))
    if any(_is_smooth(array, axis) for axis in range(array.ndim)):
        return "a smooth function, such as a Fourier basis or a window"
    sample = array.flat[: 16 * _SAMPLE]
    is_matrix = sum(size > 1 for size in data.shape) > 1
    density = np.count_nonzero(sample) / len(sample)
    if is_matrix and sample.min() == 0 < density < MAX_DENSITY:
        return FILTER_BANK
    return ""


def is_fourier_basis(data: TensorData) -> bool:
    """Whether row `k` is a wave of `k` periods, for the bins of a real transform."""
    length = data.size // data.shape[0] if data.size else 0
    if length < MIN_LENGTH or data.shape[0] not in (length // 2 + 1, length + 2):
        return False
    rows = next(data.pieces(_PIECE_BYTES)).reshape(-1, length)[:_ROWS]
    peaks = np.abs(np.fft.rfft(rows.astype(np.float64))).argmax(axis=1)
    # A window blurs the lowest bins into each other.
    return peaks.tolist()[2:] == list(range(2, _ROWS))


def _is_smooth(array: Array, axis: int) -> bool:
    """Training leaves noise at every frequency. A formula leaves most of them empty."""
    if (length := array.shape[axis]) < MIN_LENGTH:
        return False
    lines = np.moveaxis(array, axis, -1)[None]
    count = array.size // length
    chosen = np.unique(np.linspace(0, count - 1, _ROWS).astype(int))
    rows = lines[np.unravel_index(chosen, lines.shape[:-1])].astype(np.float64)
    if not np.isfinite(rows).all():
        return False
    # Constant rows say nothing, and rows of even steps are how examples get their weights.
    bends = np.abs(np.diff(rows, 2 if count > 1 else 1)).max(axis=1)
    rows = rows[bends > 1e-5 * np.abs(rows).max(axis=1)]
    if not len(rows):
        return False
    tapered = (rows - rows.mean(axis=1, keepdims=True)) * np.hanning(length + 2)[
        1:-1
    ] ** 2
    spectra = np.sort(np.abs(np.fft.rfft(tapered)))
    floors = spectra[:, spectra.shape[1] // 4]
    is_clean = floors < NOISE_FLOOR * np.sqrt(np.square(spectra).mean(axis=1))
    return bool(is_clean.mean() >= 0.7)


def is_mask_or_index(data: TensorData) -> bool:
    if data.size > MAX_ELEMENTS // 2:
        return False
    sample = data.read().flat[:_SAMPLE].tolist()
    if not all(abs(number) < 1e4 for number in sample):
        # A mask repeats its values, unlike a weight with an outlier.
        return len(sample) <= 8 or len(set(sample)) < 0.9 * len(sample)
    return len(sample) > 8 and (set(sample) == {0, 1} or sample[:8] == list(range(8)))


@np.errstate(over="ignore", invalid="ignore")  # a bound may be huge or infinite
def is_written_by_hand(data: TensorData) -> bool:
    """Whether all numbers are short, or a few recur, as in anchors and image statistics."""
    if not 0 < data.size <= MAX_ELEMENTS:
        return False
    sample = next(data.pieces(_PIECE_BYTES)).flat[:_SAMPLE]
    distinct = np.unique(sample.astype(np.float64))
    if len(distinct) == 1 and data.size > 1:
        return False  # as a weight starts out
    if data.dtype.bits < 32:  # all their numbers are short, and many recur
        return bool((distinct * 16 % 1 == 0).all())
    is_short = all(
        x * 256 % 1 == 0 or np.float32(f"{x:.5g}") == np.float32(x) for x in distinct
    )
    is_grid = sum(size > 1 for size in data.shape) > 1 and 32 * len(distinct) <= len(
        sample
    )
    return is_short or is_grid
