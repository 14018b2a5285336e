"""Constants in the forms that quantized layers store. All of it is lazy."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.transforms import Convert, Repeat


class Stored(NamedTuple):
    """A constant in the form that a layer needs, and the one that it was made from."""

    data: TensorData
    source: Value | None = None


def are_constant(*values: Value | None) -> bool:
    return all(value is None or value.data is not None for value in values)


def data_of(value: Value) -> TensorData:
    assert value.data is not None
    return value.data


def converted(data: TensorData, to: DType) -> TensorData:
    if data.dtype is to:
        return data
    return data.then(Convert(to))


def broadcast_to(data: TensorData, shape: tuple[int, ...]) -> TensorData:
    if data.shape == shape:
        return data
    np.broadcast_to(np.empty(data.shape, bool), shape)  # fail now, not while writing
    return data.then(Repeat(shape))


def shifted(data: TensorData, offset: int, to: DType) -> TensorData:
    """Move integers between the signed and the unsigned range."""
    if not offset:
        return converted(data, to)
    return data.then(Convert(to, offset))


def reshaped(data: TensorData, shape: tuple[int, ...]) -> TensorData:
    if data.size != math.prod(shape):
        raise InvalidModelError(f"an operand of shape {data.shape} must be {shape}")
    return data.reshape(shape)


def is_single(value: Value) -> bool:
    return value.static_shape is not None and math.prod(value.static_shape) == 1


def are_equal_constants(a: Value | None, b: Value | None) -> bool:
    if a is None or b is None:
        return a is b
    if a.data is None or b.data is None or a.dtype is not b.dtype:
        return False
    return np.array_equal(a.data.read(), b.data.read())
