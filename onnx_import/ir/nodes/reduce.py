"""Reductions and running totals along axes."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from onnx_import.ir.core import sizes
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import (
    MAX_GENERATED,
    length,
)
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.arithmetic import SIZE_TYPES
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

_ON_SIZES: dict[str, Callable[[Dim, Dim], Dim]] = {
    "Sum": operator.add,
    "Prod": operator.mul,
    "Min": functools.partial(sizes.formula, "min"),
    "Max": functools.partial(sizes.formula, "max"),
}


def _size_array(x: Value) -> Any:
    """The contents of `x` as Dims, if it is a short list of sizes."""
    known = x.known
    if known is None or x.dtype not in SIZE_TYPES or known.size > MAX_GENERATED:
        return None
    return known.astype(object)


def _size_constant(dims: Any, dtype: DType) -> Value | None:
    array = np.asarray(dims, object)
    is_long = any(getattr(dim, "weight", 0) > sizes.MAX_WEIGHT for dim in array.flat)
    return None if is_long else constant(array, dtype)


class Reduce(Node):
    op: str  # Sum, Mean, Prod, Min, Max, L2 or LogSumExp
    x: Value
    axes: tuple[int, ...] | None  # never empty; None stands for all
    keepdims: bool

    def reduced_axes(self) -> tuple[int, ...] | None:
        """Sorted and counted from the front, where the rank is known."""
        if self.axes is None:
            return None if self.x.rank is None else tuple(range(self.x.rank))
        return tuple(sorted({self.x.axis(axis) for axis in self.axes}))

    def fold(self) -> Value | None:
        dims, rule = _size_array(self.x), _ON_SIZES.get(self.op)
        if dims is None or rule is None:
            return None
        empty = {"Sum": 0, "Prod": 1}.get(self.op)
        if dims.size == 0 and empty is None:
            return None
        combine = np.frompyfunc(rule, 2, 1, identity=empty)
        total = combine.reduce(dims, self.reduced_axes(), keepdims=self.keepdims)
        return _size_constant(total, self.x.dtype)

    def infer(self) -> TensorType:
        x, axes = self.x, self.reduced_axes() or ()
        if x.shape is None:
            is_scalar = self.axes is None and not self.keepdims
            return TensorType(x.dtype, () if is_scalar else None)
        if self.keepdims:
            return tensor_type(
                x.dtype, [1 if i in axes else d for i, d in enumerate(x.shape)]
            )
        return tensor_type(x.dtype, [d for i, d in enumerate(x.shape) if i not in axes])


class DynamicReduce(Node):
    """A Reduce whose axes are known only at run time."""

    op: str
    x: Value
    axes: Value
    keepdims: bool
    skip_if_no_axes: bool

    def infer(self) -> TensorType:
        rank, count = self.x.rank, length(self.axes)
        if rank is None or not (self.keepdims or count == 1):  # axes may repeat
            return TensorType(self.x.dtype)
        return tensor_type(self.x.dtype, [None] * (rank if self.keepdims else rank - 1))


@builder("ReduceSum", "ReduceMean", "ReduceProd", "ReduceMin", "ReduceMax")
@builder("ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp")
def reduce(raw: RawNode) -> Value:
    """Limits: the mean of no floats, which ONNX leaves undefined, is NaN."""
    x, op = raw.input(0), raw.op_type.removeprefix("Reduce")
    dtype = x.dtype
    if dtype.is_integer and op in ("L2", "LogSum", "LogSumExp"):
        x = raw.op("Cast", x, to=DType.FLOAT64)
    elif op == "LogSumExp" and dtype is DType.FLOAT16:  # the sum would overflow
        x = raw.op("Cast", x, to=DType.FLOAT32)
    if op == "L1" or (op == "L2" and (raw.flag("noop_with_empty_axes") or not x.rank)):
        x = raw.op("Abs", x)
    elif op == "SumSquare":
        x = raw.op("Mul", x, x)
    total = _reduce(raw, "Sum" if op in ("L1", "SumSquare", "LogSum") else op, x)
    return raw.op("Cast", raw.op("Log", total) if op == "LogSum" else total, to=dtype)


def _reduce(raw: RawNode, op: str, x: Value) -> Value:
    axes, keepdims = raw.parameter("axes", 1), raw.flag("keepdims")
    skip = raw.flag("noop_with_empty_axes")
    if axes is None or length(axes) == 0:
        if skip or x.rank == 0:
            return x
        return raw.add(Reduce(op=op, x=x, axes=None, keepdims=keepdims))
    if axes.ints is None:
        return raw.add(
            DynamicReduce(
                op=op, x=x, axes=axes, keepdims=keepdims, skip_if_no_axes=skip
            )
        )
    return raw.add(
        Reduce(op=op, x=x, axes=x.distinct_axes(axes.ints), keepdims=keepdims)
    )


class ArgExtremum(Node):
    op: str  # ArgMax or ArgMin
    x: Value
    axis: int
    keepdims: bool
    last: bool  # which of equal elements wins

    def infer(self) -> TensorType:
        like = Reduce(op="Max", x=self.x, axes=(self.axis,), keepdims=self.keepdims)
        return TensorType(DType.INT64, like.infer().shape)


@builder("ArgMax", "ArgMin")
def arg_extremum(raw: RawNode) -> ArgExtremum:
    return ArgExtremum(
        op=raw.op_type,
        x=raw.input(0),
        axis=raw.int("axis"),
        keepdims=raw.flag("keepdims"),
        last=raw.flag("select_last_index"),
    )


class Cumulative(Node):
    op: str  # Sum, Prod or LogSumExp
    x: Value
    axis: Value
    exclusive: bool = False
    reverse: bool = False

    def fold(self) -> Value | None:
        dims, axis = _size_array(self.x), self.axis.scalar
        if dims is None or axis is None or self.op not in _ON_SIZES:
            return None
        if self.exclusive or self.reverse:
            return None
        totals = np.frompyfunc(_ON_SIZES[self.op], 2, 1).accumulate(dims, axis)
        return _size_constant(totals, self.x.dtype)

    def infer(self) -> TensorType:
        if self.axis.scalar is not None:
            self.x.axis(self.axis.scalar)
        return TensorType(self.x.dtype, self.x.shape)


@builder("CumSum", "CumProd")
def cumulative(raw: RawNode) -> Cumulative:
    return Cumulative(
        op=raw.op_type.removeprefix("Cum"),
        x=raw.input(0),
        axis=raw.input(1),
        exclusive=raw.flag("exclusive"),
        reverse=raw.flag("reverse"),
    )


@builder("LogCumSumExp")
def log_cum_sum_exp(raw: RawNode) -> Cumulative:
    return Cumulative(op="LogSumExp", x=raw.input(0), axis=constant(raw.int("axis")))
