"""Operators that pick, mark or reorder elements."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core import sizes
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.indexing import require_integers
from onnx_import.ir.nodes.size_list import single_size
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class OneHot(Node):
    indices: Value
    depth: Value
    values: Value  # off, then on
    axis: int

    def infer(self) -> TensorType:
        if self.indices.shape is None:
            return TensorType(self.values.dtype)
        shape: list[Dim | None] = list(self.indices.shape)
        shape.insert(self.indices.axis(self.axis, 1), single_size(self.depth))
        return tensor_type(self.values.dtype, shape)


@builder("OneHot")
def one_hot(raw: RawNode) -> OneHot:
    indices = raw.op("Cast", raw.input(0), to=DType.INT64)
    return OneHot(
        indices=indices, depth=raw.input(1), values=raw.input(2), axis=raw.int("axis")
    )


class Compress(Node):
    x: Value
    condition: Value
    axis: int

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, _with_new_length(self.x, self.axis, None))


def _with_new_length(
    x: Value, axis: int, size: Dim | None
) -> tuple[Dim | None, ...] | None:
    axis = x.axis(axis)
    return x.shape and (*x.shape[:axis], size, *x.shape[axis + 1 :])


def _along_axis(raw: RawNode) -> tuple[Value, int]:
    """The first input and the axis. Without one, the input is flattened."""
    x = raw.input(0)
    if raw.has("axis"):
        return x, x.axis(raw.int("axis"))
    return x if x.rank == 1 else raw.op("Reshape", x, constant([-1])), 0


@builder("Compress")
def compress(raw: RawNode) -> Compress:
    x, axis = _along_axis(raw)
    if raw.input(1).dtype is not DType.BOOL:
        raise InvalidModelError(f"the condition {raw.input(1)!r} must be bool")
    return Compress(x=x, condition=raw.input(1), axis=axis)


class Unique(Node):
    """Gives the slices, their first positions, the inverse, and their counts."""

    x: Value
    axis: int
    sorted: bool

    def infer(self) -> list[TensorType]:
        x, count = self.x, sizes.unknown()
        lengths = (count, x.dim(self.axis) if x.shape else None, count)
        slices = TensorType(x.dtype, _with_new_length(x, self.axis, count))
        return [slices, *(TensorType(DType.INT64, (size,)) for size in lengths)]


@builder("Unique")
def unique(raw: RawNode) -> Unique:
    x, axis = _along_axis(raw)
    return Unique(x=x, axis=axis, sorted=raw.flag("sorted"))


class Eye(Node):
    shape: Value
    dtype: DType
    diagonal: int

    def infer(self) -> TensorType:
        return tensor_type(self.dtype, self.shape.dims)


@builder("EyeLike")
def eye_like(raw: RawNode) -> Eye:
    x = raw.input(0)
    if x.rank not in (2, None):
        raise InvalidModelError(f"{x!r} must be a matrix")
    shape = constant([x.dim(0), x.dim(1)])
    return Eye(shape=shape, dtype=raw.dtype("dtype", x.dtype), diagonal=raw.int("k"))


class ReverseSequence(Node):
    x: Value
    lengths: Value
    batch_first: bool

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, self.x.shape)


@builder("ReverseSequence")
def reverse_sequence(raw: RawNode) -> ReverseSequence:
    batch, time = raw.int("batch_axis"), raw.int("time_axis")
    if {batch, time} != {0, 1}:
        raise InvalidModelError(
            "batch_axis and time_axis must be 0 and 1, in any order"
        )
    return ReverseSequence(x=raw.input(0), lengths=raw.input(1), batch_first=batch == 0)


class CacheUpdate(Node):
    cache: Value
    update: Value
    starts: Value | None
    axis: int
    circular: bool

    def infer(self) -> TensorType:
        if self.cache.axis(self.axis) == 0:
            raise InvalidModelError("the axis cannot be the batch axis")
        return TensorType(self.cache.dtype, self.cache.shape)


@builder("TensorScatter")
def tensor_scatter(raw: RawNode) -> CacheUpdate:
    starts = raw.optional(2)
    return CacheUpdate(
        cache=raw.input(0),
        update=raw.input(1),
        starts=starts and require_integers(starts),
        axis=raw.int("axis"),
        circular=raw.choice("mode", "linear", "circular") == "circular",
    )


class IsInf(Node):
    x: Value
    positive: bool
    negative: bool

    def infer(self) -> TensorType:
        return TensorType(DType.BOOL, self.x.shape)


@builder("IsInf")
def is_inf(raw: RawNode) -> IsInf:
    x = raw.input(0)
    return IsInf(
        x=x if x.dtype.is_trainable else raw.op("Cast", x, to=DType.FLOAT32),
        positive=raw.flag("detect_positive"),
        negative=raw.flag("detect_negative"),
    )
