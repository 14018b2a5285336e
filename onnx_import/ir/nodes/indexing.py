"""Reading and writing elements at computed positions."""

from __future__ import annotations

from typing import Any

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import require_rank
from onnx_import.ir.core.sizes import Dim, Size
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.size_list import single_size
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

REDUCTIONS = ("none", "add", "mul", "max", "min", "mean")


def require_integers(indices: Value) -> Value:
    if not indices.dtype.is_integer:
        raise InvalidModelError(f"indices {indices!r} must be integers")
    return indices


class GatherElements(Node):
    x: Value
    indices: Value
    axis: int

    def fold(self) -> Value | None:
        known, indices = self.x.known, self.indices.array
        if known is None or indices is None or not known.ndim == indices.ndim == 1:
            return None
        return constant(known[indices], self.x.dtype)

    def infer(self) -> TensorType:
        self.x.axis(self.axis)
        return TensorType(self.x.dtype, self.indices.shape)


@builder("GatherElements")
def gather_elements(raw: RawNode) -> GatherElements:
    indices = require_integers(raw.input(1))
    return GatherElements(x=raw.input(0), indices=indices, axis=raw.int("axis"))


class GatherND(Node):
    x: Value
    indices: Value
    batch_dims: int = 0

    def infer(self) -> TensorType:
        x, indices = self.x.shape, require_rank(self.indices, 1).shape
        if x is None or indices is None or isinstance(indices[-1], Size):
            return TensorType(self.x.dtype)
        used = self.batch_dims + indices[-1]
        if used > len(x):
            raise InvalidModelError(f"{self.indices!r} cannot index {self.x!r}")
        return TensorType(self.x.dtype, indices[:-1] + x[used:])


@builder("GatherND")
def gather_nd(raw: RawNode) -> GatherND:
    indices = require_integers(raw.input(1))
    return GatherND(
        x=raw.input(0), indices=indices, batch_dims=raw.int("batch_dims", 0)
    )


class Scatter(Node):
    """A copy of `x` with `updates` written or reduced into it."""

    x: Value
    indices: Value
    updates: Value
    reduction: str = "none"

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, self.x.shape)


class ScatterElements(Scatter):
    axis: int

    def fold(self) -> Value | None:
        known, indices, updates = self.x.known, self.indices.array, self.updates.known
        if known is None or indices is None or updates is None:
            return None
        if known.ndim != 1 or self.reduction != "none" or not self.x.dtype.is_integer:
            return None
        changed = known.astype(object)
        changed[indices] = updates.astype(object)
        return constant(changed, self.x.dtype)


class ScatterND(Scatter):
    pass


@builder("Scatter", "ScatterElements", "ScatterND")
def scatter(raw: RawNode) -> Scatter:
    """Limits: strings cannot be reduced."""
    x, indices, updates = raw.variadic()
    reduction = raw.choice("reduction", *REDUCTIONS, default="none")
    if x.dtype is DType.STRING and reduction != "none":
        raise UnsupportedError("strings cannot be reduced")
    if x.dtype is DType.BOOL:
        reduction = {"add": "max", "mul": "min"}.get(reduction, reduction)
    fields: dict[str, Any] = {
        "x": x,
        "indices": require_integers(indices),
        "updates": updates,
        "reduction": reduction,
    }
    if raw.op_type == "ScatterND":
        return ScatterND(**fields)
    return ScatterElements(**fields, axis=x.axis(raw.int("axis")))


class NonZero(Node):
    x: Value

    def infer(self) -> TensorType:
        rank = self.x.rank
        return TensorType(DType.INT64, (None if rank is None else max(rank, 1), None))


@builder("NonZero")
def non_zero(raw: RawNode) -> NonZero:
    return NonZero(x=raw.input(0))


class Trilu(Node):
    x: Value
    diagonal: Value | None
    upper: bool

    def infer(self) -> TensorType:
        self.x.axis(-2)
        return TensorType(self.x.dtype, self.x.shape)


@builder("Trilu")
def trilu(raw: RawNode) -> Trilu:
    return Trilu(x=raw.input(0), diagonal=raw.optional(1), upper=raw.flag("upper"))


class TopK(Node):
    x: Value
    k: Value
    axis: int
    largest: bool

    def infer(self) -> list[TensorType]:
        shape: list[Dim | None] | None = None
        if self.x.shape is not None:
            shape = list(self.x.shape)
            shape[self.x.axis(self.axis)] = single_size(self.k)
        return [tensor_type(self.x.dtype, shape), tensor_type(DType.INT64, shape)]


@builder("TopK")
def top_k(raw: RawNode) -> TopK:
    """Limits: results are sorted even if `sorted` is 0, which leaves their order open."""
    raw.ignore("sorted")
    return TopK(
        x=raw.input(0),
        k=raw.parameter("k", 1) or raw.input(1),
        axis=raw.int("axis"),
        largest=raw.flag("largest", True),
    )
