"""ONNX types and numbers as PyTorch has them."""

from __future__ import annotations

from typing import Any

import numpy

from onnx_import.codegen.names import torch
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.data import Array, TensorData
from onnx_import.ir.dtypes import DType
from onnx_import.ir.types import MapType, OptionalType, SequenceType, TensorType, Type

_FLOAT8_NAMES = {
    DType.FLOAT8E4M3FN: "float8_e4m3fn",
    DType.FLOAT8E4M3FNUZ: "float8_e4m3fnuz",
    DType.FLOAT8E5M2: "float8_e5m2",
    DType.FLOAT8E5M2FNUZ: "float8_e5m2fnuz",
    DType.FLOAT8E8M0: "float8_e8m0fnu",
}
# torch stores these, but has few kernels for them.
WIDE_UNSIGNED = (DType.UINT16, DType.UINT32, DType.UINT64)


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
    return data.derive(
        f"unpack({data.dtype})", lambda a: a.astype(to.numpy), data.shape, to
    )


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


def annotation(type: Type) -> str:
    match type:
        case TensorType(dtype):
            return "np.ndarray" if dtype is DType.STRING else "Tensor"
        case SequenceType(element):
            return f"list[{annotation(element)}]"
        case OptionalType(element):
            return f"{annotation(element)} | None"
        case MapType(key, value):
            item = _plain(value.dtype) if isinstance(value, TensorType) else "object"
            return f"dict[{_plain(key)}, {item}]"


def _plain(dtype: DType) -> str:
    return "str" if dtype is DType.STRING else "float" if dtype.is_float else "int"
