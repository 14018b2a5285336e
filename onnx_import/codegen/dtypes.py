"""ONNX types and numbers as PyTorch has them."""

from __future__ import annotations

from typing import Any

import numpy

from onnx_import.codegen.python.annotations import (
    ARRAY,
    FLOAT,
    INT,
    NONE,
    TENSOR,
    Annotation,
    list_of,
    union,
)
from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.python.symbols import torch
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.transforms import Array, Convert
from onnx_import.ir.core.types import (
    MapType,
    OptionalType,
    SequenceType,
    TensorType,
    Type,
)

_FLOAT8_NAMES = {
    DType.FLOAT8E4M3FN: "float8_e4m3fn",
    DType.FLOAT8E4M3FNUZ: "float8_e4m3fnuz",
    DType.FLOAT8E5M2: "float8_e5m2",
    DType.FLOAT8E5M2FNUZ: "float8_e5m2fnuz",
    DType.FLOAT8E8M0: "float8_e8m0fnu",
}
# torch stores these, but has few kernels for them.
WIDE_UNSIGNED = (DType.UINT16, DType.UINT32, DType.UINT64)


# No signed type can stand in for uint64 in these.
# Operators that int64 gets wrong for uint64, and the runtime helpers that do them.
UINT64_HELPERS = {
    "Div": "divide_uint64",
    "Mod": "remainder_uint64",
    "FMod": "remainder_uint64",
    "ShiftRight": "shift_right_uint64",
}


def carrier(dtype: DType) -> DType:
    """The type in which `dtype` travels: sub-byte types are unpacked."""
    if dtype.bits >= 8:
        return dtype
    if dtype.is_float:
        return DType.FLOAT32
    return DType.UINT8 if dtype.is_unsigned else DType.INT8


def torch_dtype(dtype: DType) -> Expr:
    """The fixed torch dtype. `Context.dtype` gives one that follows `model.to(dtype)`."""
    return getattr(torch, _FLOAT8_NAMES.get(dtype, str(carrier(dtype))))


def carried(data: TensorData) -> TensorData:
    to = carrier(data.dtype)
    if to is data.dtype:
        return data
    return data.then(Convert(to))


def python_values(array: Array) -> Any:
    """Like `tolist`, with each float32 as the shortest decimal that rounds to it."""
    dtype = DType.of(array.dtype)
    if dtype is DType.FLOAT32:
        # The largest float's shortest decimal lies above it, which torch refuses.
        is_limit = numpy.abs(array) == numpy.finfo(numpy.float32).max
        shortest = array.astype(str).astype(numpy.float64)
        return numpy.where(is_limit, array, shortest).tolist()
    if dtype.bits < 8 or dtype.is_float:
        return array.astype(numpy.float64 if dtype.is_float else numpy.int64).tolist()
    return array.tolist()


def annotation(type: Type) -> Annotation:
    match type:
        case TensorType(dtype):
            return ARRAY if dtype is DType.STRING else TENSOR
        case SequenceType(element):
            return list_of(annotation(element))
        case OptionalType(element):
            return union([annotation(element), NONE])
        case MapType(key, TensorType(dtype)):
            return Annotation("dict", (_plain(key), _plain(dtype)))
        case MapType(key):
            return Annotation("dict", (_plain(key), Annotation("object")))


def _plain(dtype: DType) -> Annotation:
    if dtype is DType.STRING:
        return Annotation("str")
    return FLOAT if dtype.is_float else INT
