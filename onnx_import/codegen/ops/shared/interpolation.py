"""When F.interpolate, or integer arithmetic, gives exactly what Resize does."""

from __future__ import annotations

import functools
from fractions import Fraction

import numpy as np

from onnx_import.ir.core.sizes import Dim, Size, exact_quotient
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.nodes.resize import Resize

LONGEST_AXIS = 1 << 16  # that is compared index by index
_TRIAL_SIZES = (1, 2, 3, 4, 5, 2047)  # stand in for a run-time size
_HALF_PIXEL = ("half_pixel", "pytorch_half_pixel", "half_pixel_symmetric")


@functools.cache
def as_fraction(scale: float) -> Fraction | None:
    """A fraction that scales every size to the same whole number as float32 does."""
    fraction = Fraction(scale).limit_denominator(1024)
    sizes = np.arange(LONGEST_AXIS)
    rounded = np.floor(sizes.astype(np.float32) * np.float32(scale))
    exact = np.floor(sizes * float(fraction.numerator) / fraction.denominator)
    return fraction if np.array_equal(rounded, exact) else None


def scale_factor(old: Dim, new: Dim | None, scale: float | None) -> float | None:
    """The `scale_factor` from which torch gets the same size and the same positions."""
    if scale is None:
        quotient = None if new is None else exact_quotient(new, old)
        return quotient if isinstance(quotient, int) and quotient else None
    # torch copies an axis that keeps its size, and shortcuts one that doubles.
    return scale if scale < 1 and (scale * 256).is_integer() else None


def _onnx_nearest(node: Resize, old: int, new: int, scale: float | None) -> Array:
    ratio = np.float32(new) / np.float32(old) if scale is None else np.float32(scale)
    positions: Array = np.arange(new, dtype=np.float32)
    if node.coordinates == "asymmetric":
        positions = positions / ratio
    elif node.coordinates == "tf_half_pixel_for_nn":
        positions = (positions + 0.5) / ratio
    elif node.coordinates != "pytorch_half_pixel" or new > 1:
        positions = (positions + 0.5) / ratio - 0.5
    past_middle = positions - np.floor(positions) - 0.5
    indices = {
        "floor": np.floor(positions),
        "ceil": np.ceil(positions),
        "legacy": np.ceil(positions) if ratio < 1 else np.floor(positions),
        "round_prefer_floor": np.floor(positions) + (past_middle > 1e-6),
        "round_prefer_ceil": np.floor(positions) + (past_middle > -1e-6),
    }
    return indices[node.rounding].clip(0, old - 1)


def _same_nearest(
    node: Resize, offset: float, old: Dim, new: Dim | None, scale: float | None
) -> bool:
    """Rounding errors decide ties, so compare index by index in both of torch's types."""
    if isinstance(old, int) and isinstance(new, int):
        trials = [(old, new)]
    elif (factor := scale_factor(old, new, scale)) is not None:
        trials = [(size, int(size * factor)) for size in _TRIAL_SIZES]
    else:
        return False
    for size, count in trials:
        if not size or count > LONGEST_AXIS:
            return False
        if not count:
            continue
        wanted = _onnx_nearest(node, size, count, scale)
        step = size / count if scale is None else 1 / scale
        for dtype in (np.float32, np.float64):
            indices: Array = np.arange(count, dtype=dtype)
            found = np.floor((indices + offset) * step)
            if not np.array_equal(found.clip(0, size - 1), wanted):
                return False
    return True


def torch_mode(
    node: Resize, axes: list[tuple[Dim, Dim | None, float | None]]
) -> str | None:
    """F.interpolate's mode for these (old size, new size, scale), if it has one.

    With pytorch_half_pixel, an axis that shrinks to 1 is left to the caller.
    """
    is_exact = all(scale is None for _, _, scale in axes)
    if not is_exact and any(scale_factor(*axis) is None for axis in axes):
        return None
    if node.coordinates == "half_pixel_symmetric":
        if not is_exact or node.mode == "nearest":
            return None
    if node.coordinates == "tf_crop_and_resize" or not node.x.dtype.is_trainable:
        return None
    if any(new == 0 for _, new, _ in axes):
        return None
    if node.mode == "nearest":
        changed = [axis for axis in axes if axis[1:] != (axis[0], None)]
        for mode, offset in (("nearest", 0.0), ("nearest-exact", 0.5)):
            if all(_same_nearest(node, offset, *axis) for axis in changed):
                return None if node.coordinates == "align_corners" else mode
        return None
    if node.antialias or node.coordinates not in (*_HALF_PIXEL, "align_corners"):
        return None
    if node.mode == "linear":
        return ("linear", "bilinear", "trilinear")[len(axes) - 1]
    is_torch_cubic = node.cubic_a == -0.75 and not node.exclude_outside
    return "bicubic" if is_torch_cubic and len(axes) == 2 else None


def may_shrink_to_one(old: Dim, new: Dim | None, scale: float | None) -> bool:
    if new is None or isinstance(new, Size):
        return (scale_factor(old, new, scale) or 0) < 1
    return new == 1 != old
