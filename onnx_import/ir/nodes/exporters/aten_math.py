"""The ATen functions for arithmetic, indexing and linear algebra."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.shapes import broadcast_values
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.exporters.aten import AtenCall, Call, function
from onnx_import.ir.nodes.microsoft.alignment import SlidingWindows


def _like(x: Value, dtype: DType | None = None) -> TensorType:
    return TensorType(dtype or x.dtype, x.shape)


@function("acosh", "asinh", "atanh", "cosh", "sinh", "exp2", "expm1", "sinc", "i0")
@function("digamma", "lgamma", "erfc", "erfinv", "frac", "trunc", "deg2rad", "rad2deg")
@function("inverse", "linalg_inv", "matrix_exp", "linalg_matrix_exp")
def unary(call: Call) -> AtenCall:
    """Limits: floats only."""
    x = call.floats()
    return call.node([_like(x)], x)


@function("atan2", "copysign", "fmax", "fmin", "hypot", "xlogy")
@function("logaddexp", "logaddexp2")
def binary(call: Call) -> AtenCall:
    """Limits: floats of one type."""
    a, b = call.floats(), call.tensor()
    if b.rank == 0 and b.data is not None:  # a Python number, written as a double
        b = call.raw.op("Cast", b, to=a.dtype)
    if a.dtype is not b.dtype:
        raise UnsupportedError(f"{a!r} and {b!r} differ in their element type")
    return call.node([TensorType(a.dtype, broadcast_values(a, b))], a, b)


@function("type_as")
def type_as(call: Call) -> Value:
    return call.raw.op("CastLike", call.tensor(), call.tensor())


@function("cumsum", "cumprod", "logcumsumexp")
def cumulative(call: Call) -> AtenCall:
    """Limits: no `dtype`."""
    x = call.floats() if call.function == "logcumsumexp" else call.tensor()
    is_counted = x.dtype.is_integer or x.dtype is DType.BOOL
    result = _like(x, DType.INT64 if is_counted else None)
    return call.node([result], x, dim=call.integer("dim"))


@function("cummax", "cummin")
def running_extreme(call: Call) -> AtenCall:
    x = call.tensor()
    return call.node([_like(x), _like(x, DType.INT64)], x, dim=call.integer("dim"))


def _reduced(x: Value, axes: tuple[int, ...] | None, keep: bool) -> TensorType:
    if x.shape is None:
        return TensorType(x.dtype)
    gone = {x.axis(axis) for axis in axes or range(len(x.shape))}
    kept = [
        (axis, size) for axis, size in enumerate(x.shape) if keep or axis not in gone
    ]
    return tensor_type(x.dtype, [1 if axis in gone else size for axis, size in kept])


@function("sum", "mean", "nansum", "nanmean")
def reduction(call: Call) -> AtenCall:
    """Limits: no integers, and no `dtype`."""
    x, axes, keep = call.floats(), call.axes("dim") or None, call.flag("keepdim")
    return call.node([_reduced(x, axes, keep)], x, dim=axes, keepdim=keep or None)


@function("median", "nanmedian", "mode", "kthvalue")
def order_statistic(call: Call) -> AtenCall:
    x = call.tensor()
    k = call.integer("k") if call.function == "kthvalue" else None
    axis = call.integer("dim", None if "median" in call.function else -1)
    if axis is None:
        return call.node([TensorType(x.dtype, ())], x)
    keep = call.flag("keepdim")
    values = _reduced(x, (axis,), keep)
    types = [values, TensorType(DType.INT64, values.shape)]
    return call.node(types, x, k=k, dim=axis, keepdim=keep or None)


@function("triu", "tril")
def triangle(call: Call) -> Value:
    x, diagonal = call.tensor(), call.size("diagonal")
    return call.raw.op("Trilu", x, diagonal, upper=int(call.function == "triu"))


@function("roll")
def roll(call: Call) -> AtenCall:
    x, shifts, axes = call.tensor(), call.sizes("shifts"), call.axes("dims")
    return call.node([_like(x)], x, shifts=shifts or constant([0]), dims=axes or None)


@function("unfold")
def unfold(call: Call) -> SlidingWindows:
    x, axis = call.tensor(), call.integer("dimension")
    size, step = call.integer("size"), call.integer("step")
    if min(size, step) < 1:
        raise InvalidModelError("size and step must be positive")
    return SlidingWindows(x=x, axis=axis, size=size, step=step)


@function("channel_shuffle")
def channel_shuffle(call: Call) -> AtenCall:
    x = call.tensor()
    return call.node([_like(x)], x, groups=call.integer("groups"))


@function("diagonal")
def diagonal(call: Call) -> AtenCall:
    x, offset = call.tensor(), call.integer("offset", 0)
    first, second = call.integer("dim1", 0), call.integer("dim2", 1)
    rest = _reduced(x, (first, second), keep=False).shape
    result = tensor_type(x.dtype, None if rest is None else [*rest, None])
    return call.node([result], x, offset=offset or None, dim1=first, dim2=second)


@function("searchsorted")
def searchsorted(call: Call) -> AtenCall:
    """Limits: no `sorter`."""
    sequence, x = call.tensor(), call.tensor()
    narrow, right = call.flag("out_int32"), call.flag("right")
    right = call.text("side", "") == "right" or right
    result = _like(x, DType.INT32 if narrow else DType.INT64)
    return call.node(
        [result], sequence, x, out_int32=narrow or None, right=right or None
    )


@function("det", "linalg_det")
def determinant(call: Call) -> Value:
    return call.raw.op("Det", call.floats())


@function("linalg_cholesky")
def cholesky(call: Call) -> AtenCall:
    """Limits: floats only."""
    x = call.floats()
    return call.node([_like(x)], x, upper=call.flag("upper") or None)


@function("linalg_solve")
def solve(call: Call) -> AtenCall:
    """Limits: floats only."""
    a, b, left = call.floats(), call.floats(), call.flag("left", True)
    return call.node([TensorType(a.dtype)], a, b, left=None if left else False)
