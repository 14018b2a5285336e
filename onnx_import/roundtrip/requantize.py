"""New scales and zero points for tuned weights, in the file's own scheme."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.quantization import Scaled, code_range
from onnx_import.ir.core.transforms import Array, Repeat


class Loss(NamedTuple):
    """Sums of squares over a weight."""

    change: float = 0.0  # what tuning did
    rounding: float = 0.0  # how far the integers are from the tuned floats


def refit(step: Scaled, floats: Array, codes: TensorData) -> tuple[Scaled, Loss]:
    """Each group keeps its scale, or gets one for its new range if that rounds better."""
    old_codes, groups = codes.read(), _Groups(step, floats.shape)

    def errors(of: Scaled, integers: Array) -> Array:
        difference = np.asarray(of.apply(integers), np.float32)
        difference -= floats
        return groups.reduce(np.add, np.square(difference, out=difference))

    change = float(errors(step, old_codes).sum())
    if step.bits > 16 or codes.dtype.is_float or not _is_free(step.scale):
        return step, Loss(change, float(errors(step, step.invert(floats, codes)).sum()))
    step = dataclasses.replace(step, limits=_used_range(step, old_codes))
    fresh = _for_range(step, groups, floats)
    old, new = (errors(each, each.invert(floats, codes)) for each in (step, fresh))
    is_better, loss = new < old, Loss(change, float(np.minimum(old, new).sum()))
    if not is_better.any():
        return step, loss

    def chosen(new: Any, old: Any) -> Any:
        if new is old:
            return old
        return TensorData.of(np.where(is_better, new.read(), old.read()))

    return dataclasses.replace(
        step,
        scale=chosen(fresh.scale, step.scale),
        zero_point=chosen(fresh.zero_point, step.zero_point),
    ), loss


def with_weight_scale(bias: Scaled, weight_scale: TensorData) -> Scaled:
    """A bias's step, once its layer's weight has this scale."""
    assert bias.weight_scale is not None
    if bias.implied:
        return dataclasses.replace(bias, weight_scale=weight_scale)
    ratio = weight_scale.read().astype(np.float64) / bias.weight_scale.read()
    if (ratio == 1).all():
        return bias
    scale = bias.scale.read() * ratio.reshape(bias.scale.shape)
    return dataclasses.replace(
        bias, scale=TensorData.of(np.asarray(scale, bias.scale.dtype.numpy))
    )


def _is_free(operand: TensorData) -> bool:
    """Whether the file has a number of its own for each element."""
    is_repeated = any(isinstance(step, Repeat) for step in operand.steps)
    return bool(operand.lineages) and not is_repeated


def _used_range(step: Scaled, codes: Array) -> tuple[int, int]:
    """Quantizers leave out -128, or half the range so that AVX2's sums cannot saturate."""
    low, high = code_range(DType.of(codes.dtype), step.bits)
    if step.bits != 8:
        return low, high
    narrower = [(-64, 64), (-127, 127)] if low else [(0, 127)]
    fitting = ((a, b) for a, b in narrower if a <= codes.min() and codes.max() <= b)
    return next(fitting, (low, high))


def _for_range(step: Scaled, groups: _Groups, floats: Array) -> Scaled:
    assert step.limits is not None
    (low, high), zeros, dtype = step.limits, step.zeros(), step.scale.dtype.numpy
    least = np.minimum(groups.reduce(np.minimum, floats), 0).astype(np.float32)
    most = np.maximum(groups.reduce(np.maximum, floats), 0).astype(np.float32)
    zero_point, old_scale = step.zero_point, step.scale.read()
    is_symmetric = bool((np.abs(zeros - (low + high) / 2) <= 0.5).all())
    if step.levels:  # they reach from -1 to 1
        scale = _positive(np.maximum(most, -least), old_scale, dtype)
    elif (
        isinstance(zero_point, TensorData)
        and _is_free(zero_point)
        and zero_point.shape == step.scale.shape
        and not is_symmetric
    ):
        scale = _positive((most - least) / (high - low), old_scale, dtype)
        zeros = np.rint(low - least / scale).clip(low, high)
        zero_point = TensorData.of(np.asarray(zeros).astype(zero_point.dtype.numpy))
    else:
        # A negative scale lets the longer side of the range serve the larger weights.
        may_flip = bool((old_scale < 0).any())
        flips = (most > -least) & may_flip
        below, above = np.where(flips, most, -least), np.where(flips, -least, most)
        size = np.maximum(
            below / np.maximum(zeros - low, 1), above / np.maximum(high - zeros, 1)
        )
        scale = _positive(size, old_scale, dtype)
        scale = np.where(flips, -scale, scale)
    return dataclasses.replace(
        step, scale=TensorData.of(np.asarray(scale)), zero_point=zero_point
    )


def _positive(scale: Array, old: Array, dtype: np.dtype[Any]) -> Array:
    """A group of zeros keeps the size of its old scale."""
    scale = np.asarray(scale).astype(dtype)
    return np.where(scale > 0, scale, np.where(old == 0, 1, np.abs(old))).astype(dtype)


class _Groups:
    """The elements that share a scale."""

    def __init__(self, step: Scaled, shape: tuple[int, ...]) -> None:
        self._block_size, self._shape = step.block_size, step.scale.shape
        aligned = (1,) * (len(shape) - len(self._shape)) + self._shape
        self._axes = tuple(axis for axis, size in enumerate(aligned) if size == 1)

    def reduce(self, function: np.ufunc, array: Array) -> Array:
        """One number for each scale."""
        if self._block_size:
            return function.reduceat(
                array, np.arange(0, array.shape[1], self._block_size), axis=1
            )
        return np.reshape(function.reduce(array, axis=self._axes), self._shape)
