"""What parameters and buffers hold in a model that has loaded no file."""

from __future__ import annotations

import math
import re

import numpy

from onnx_import.codegen.dtypes import WIDE_UNSIGNED, python_values, torch_dtype
from onnx_import.codegen.python.expr import Expr, Literal, unless
from onnx_import.codegen.python.symbols import nn, torch
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Array

MAX_LITERAL = 256  # elements written out in the source
MAX_LITERAL_TABLE = 64  # for a matrix of floats, which takes many more lines
MAX_INSPECTED = 1 << 22  # elements searched for a pattern


def _dtype(dtype: DType, default: DType = DType.FLOAT32) -> Expr | None:
    return None if dtype is default else torch_dtype(dtype)


def _filled(function: Expr, data: TensorData) -> Expr:
    return function(*(data.shape or [()]), dtype=_dtype(data.dtype))


def fresh_parameter(data: TensorData, use: str) -> Expr:
    """Ones for a scale, zeros for another vector, small noise for a matrix."""
    is_token = use == "weight" and len(data.shape) > 1
    if is_token or sum(dim > 1 for dim in data.shape) > 1:
        return nn.Parameter(nn.init.normal_(_filled(torch.empty, data), std=0.02))
    is_scale = re.search("scale|weight|gamma|var|slope", use)
    return nn.Parameter(_filled(torch.ones if is_scale else torch.zeros, data))


def exact_contents(data: TensorData) -> Expr | None:
    """An expression for the tensor, if it follows a pattern or is short."""
    if data.size == 0:
        return _filled(torch.zeros, data)
    if data.size > MAX_INSPECTED:
        return None
    array = data.read()
    if data.dtype.numpy.kind == "c" or (data.dtype.is_float and data.dtype.bits < 16):
        array = array.astype(
            numpy.complex128 if data.dtype.bits > 16 else numpy.float32
        )
    if (
        pattern := _uniform(array, data)
        or _progression(array, data)
        or _triangle(array, data)
    ):
        return pattern
    is_matrix = array.ndim == 2 and min(array.shape) > 1
    is_table = is_matrix and data.dtype.is_float
    if data.size > (MAX_LITERAL_TABLE if is_table else MAX_LITERAL):
        return None
    is_inferred = data.dtype in (DType.FLOAT32, DType.INT64, DType.BOOL)
    dtype = None if is_inferred else torch_dtype(data.dtype)
    values = Literal(
        python_values(array if array.ndim < 2 or is_matrix else array.ravel())
    )
    flat = torch.tensor(values, dtype=dtype)
    return flat if array.ndim < 2 or is_matrix else flat.reshape(*array.shape)


def placeholder(data: TensorData) -> Expr:
    return _filled(torch.ones if data.dtype.is_trainable else torch.zeros, data)


def _uniform(array: Array, data: TensorData) -> Expr | None:
    first = array.flat[0]
    if array.size == 1 and array.ndim < 2 or not (array == first).all():
        return None
    value = python_values(numpy.asarray(first))
    if value in (0, 1) and not (data.dtype.is_float and numpy.signbit(array).any()):
        return _filled(torch.ones if value else torch.zeros, data)
    if value == 0 or isinstance(value, complex) or data.dtype is DType.UINT64:
        return None
    return torch.full(
        data.shape, value, dtype=_dtype(data.dtype, _literal_dtype(value))
    )


def _literal_dtype(value: object) -> DType:
    return DType.FLOAT32 if isinstance(value, float) else DType.INT64


def _progression(array: Array, data: TensorData) -> Expr | None:
    """Position indices, and the frequencies of rotary embeddings."""
    count = array.size
    if (
        count < 5
        or data.dtype in (DType.BOOL, *WIDE_UNSIGNED)
        or array.dtype.kind not in "iuf"
    ):
        return None
    flat = array.ravel().astype(numpy.float64)
    if not (numpy.abs(flat) < 2**24).all():
        return None
    start, step = int(flat[0]), int(flat[1] - flat[0])
    if step and (flat == start + step * numpy.arange(count)).all():
        stop = start + step * count
        bounds = [start, stop] if step == 1 else [start, stop, step]
        expr = torch.arange(
            *(bounds[1:] if (start, step) == (0, 1) else bounds),
            dtype=_dtype(data.dtype, DType.INT64),
        )
    elif data.dtype is DType.FLOAT32 and flat[0] == 1 and 1e-12 < flat[-1] < 1:
        base = float(f"{flat[-1] ** (-count / (count - 1)):.5g}")
        if not numpy.allclose(flat, base ** (-numpy.arange(count) / count), 1e-6, 0):
            return None
        expr = torch.pow(base, -torch.arange(count) / count)
    else:
        return None
    return expr if array.ndim == 1 else expr.reshape(*array.shape)


def _triangle(array: Array, data: TensorData) -> Expr | None:
    """Causal masks and identity matrices."""
    if array.ndim < 2 or min(array.shape[-2:]) < 3 or math.prod(array.shape[:-2]) != 1:
        return None
    if data.dtype in WIDE_UNSIGNED or data.dtype.is_float and data.dtype.bits < 16:
        return None
    matrix = array.reshape(array.shape[-2:])
    for method, corner, diagonals in (
        ("tril", (-1, 0), (0, -1)),
        ("triu", (0, -1), (0, 1)),
    ):
        filled = numpy.full_like(matrix, matrix[corner])
        for diagonal in diagonals:
            if numpy.array_equal(matrix, getattr(numpy, method)(filled, diagonal)):
                full = _uniform(filled, data)
                return full and getattr(full, method)(diagonal=unless(diagonal, 0))
    if numpy.array_equal(matrix, numpy.eye(*array.shape[-2:])):
        eye = torch.eye(*matrix.shape, dtype=_dtype(data.dtype))
        return eye if array.ndim == 2 else eye.reshape(*array.shape)
    return None
