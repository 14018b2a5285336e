"""Comparing a generated module's values with an oracle's."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from onnx_import.codegen import dtypes
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Array

_LARGEST_SCALE = 100.0  # so that a few mask values do not excuse all other elements


@dataclass(frozen=True)
class Tolerance:
    """A float may be off by the sum of these. Other types get only `noise`."""

    relative: float = 1e-3  # of the element
    scaled: float = 1e-4  # of the largest element
    floor: float = 3e-7  # onnxruntime's Sigmoid, Tanh and Erf are no closer near zero
    noise: float = 0.0


@dataclass(frozen=True)
class Difference:
    is_close: bool
    error: float = 0.0  # the largest; infinite where the kind or the shape differs
    scale: float = 0.0  # the largest expected value
    problem: str = ""

    def __str__(self) -> str:
        if self.problem:
            return self.problem
        if self.error == 0:
            return "identical"
        return f"largest error {self.error:.2g} on values up to {self.scale:.3g}"


def carrier(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in which values of `dtype` enter and leave a generated module."""
    return dtypes.carrier(DType.of(dtype)).numpy


def arrays_in(value: Any) -> Iterator[Array]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)
    elif value is not None:
        yield np.asarray(value)


def is_identical(actual: Any, expected: Any) -> bool:
    return compare(actual, expected, Tolerance(0, 0, 0)).is_close


def compare(actual: Any, expected: Any, tolerance: Tolerance) -> Difference:
    """Both sides are numpy arrays, or lists, dicts or None around them."""
    if expected is None or actual is None:
        is_same = actual is expected
        return Difference(True) if is_same else _unlike(actual, expected)
    if isinstance(expected, dict):
        if not isinstance(actual, dict) or actual.keys() != expected.keys():
            return _unlike(actual, expected)
        # A map's values are Python numbers, which have no width to compare.
        values = [np.asarray(actual[key]).tolist() for key in expected]
        wanted = [np.asarray(value).tolist() for value in expected.values()]
        if not any(isinstance(value, list | dict) for value in wanted):
            return _compare_arrays(np.array(values), np.array(wanted), tolerance)
        actual, expected = [actual[key] for key in expected], list(expected.values())
    if isinstance(expected, list):
        if not isinstance(actual, list) or len(actual) != len(expected):
            return _unlike(actual, expected)
        parts = [compare(a, e, tolerance) for a, e in zip(actual, expected)]
        worst = max(parts, key=lambda d: (not d.is_close, d.error), default=None)
        return worst or Difference(True)
    if not isinstance(actual, np.ndarray | np.generic):
        return _unlike(actual, expected)
    return _compare_arrays(np.asarray(actual), np.asarray(expected), tolerance)


def _unlike(actual: Any, expected: Any) -> Difference:
    def kind(value: Any) -> str:
        if isinstance(value, np.ndarray):
            return f"{carrier(value.dtype)} {list(value.shape)}"
        if isinstance(value, list):
            return f"a list of {len(value)}"
        if isinstance(value, dict):
            return f"a dict with the keys {list(value)[:5]}"
        return "None" if value is None else f"a Python {type(value).__name__}"

    problem = f"got {kind(actual)}, expected {kind(expected)}"
    return Difference(False, math.inf, problem=problem)


def _compare_arrays(actual: Array, expected: Array, tolerance: Tolerance) -> Difference:
    if (actual.shape, carrier(actual.dtype)) != (
        expected.shape,
        carrier(expected.dtype),
    ):
        return _unlike(actual, expected)
    dtype = DType.of(expected.dtype)
    if dtype is DType.STRING:
        wrong = int(np.sum(actual.astype(object) != expected.astype(object)))
        problem = f"{wrong} of {expected.size} strings differ"
        return (
            Difference(False, math.inf, problem=problem) if wrong else Difference(True)
        )
    is_complex = expected.dtype.kind == "c"
    wide = np.complex128 if is_complex else np.float64
    got, want = actual.astype(wide).reshape(-1), expected.astype(wide).reshape(-1)
    size = np.nan_to_num(np.abs(want), nan=0, posinf=0)
    scale = float(size.max(initial=0, where=size < 1e30))
    with np.errstate(invalid="ignore", over="ignore"):
        errors = np.abs(got - want)
    errors[(got == want) | (np.isnan(got) & np.isnan(want))] = 0
    errors[np.isnan(errors)] = math.inf
    allowed: Array | float = tolerance.noise
    if dtype.is_float or is_complex:
        allowed += tolerance.floor + tolerance.scaled * min(scale, _LARGEST_SCALE)
        allowed += tolerance.relative * size
    else:  # float64 does not tell large integers apart
        differs = (actual != expected.astype(actual.dtype)).reshape(-1)
        errors = np.maximum(errors, differs)
    error = float(errors.max(initial=0))
    problem = (
        "NaN or infinity in other places than expected" if error == math.inf else ""
    )
    return Difference(bool(np.all(errors <= allowed)), error, scale, problem)
