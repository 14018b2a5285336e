from __future__ import annotations

from typing import Any

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.ops.size_list import may_repeat, runtime_axes
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.annotations import INT, tuple_of
from onnx_import.codegen.python.expr import (
    Expr,
    Name,
    binary,
    conditional,
    unless,
)
from onnx_import.codegen.python.symbols import torch
from onnx_import.ir.core import sizes
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.shapes import length
from onnx_import.ir.nodes.reduce import ArgExtremum, Cumulative, DynamicReduce, Reduce

_METHODS = {"Min": "amin", "Max": "amax", "L2": "norm"}
_BOOL_METHODS = {"Min": "all", "Max": "any"}
_RUNNING = {"Sum": "cumsum", "Prod": "cumprod", "LogSumExp": "logcumsumexp"}


def _total_dtype(x: Value) -> Expr | None:
    """torch would widen sums and products of integers to int64."""
    is_narrow = x.dtype.is_integer and x.dtype.bits < 64
    return torch_dtype(x.dtype) if is_narrow else None


def _all_axes(x: Expr) -> Expr:
    return Name("list")(Name("range")(x.ndim))


def _helper_for(node: Reduce | DynamicReduce) -> str | None:
    """The runtime function to call where torch's method falls short."""
    x = node.x
    if node.op == "Mean" and x.dtype.is_integer:
        return "integer_mean"
    axes = node.reduced_axes() if isinstance(node, Reduce) else None
    if node.op == "Prod":
        return None if axes and len(axes) == 1 else "product"
    if node.op in ("Min", "Max") and x.dtype is not DType.BOOL:
        if not (axes and all(sizes.is_nonzero(x.dim(axis)) for axis in axes)):
            return "smallest" if node.op == "Min" else "largest"
    return None


def _call(node: Reduce | DynamicReduce, dim: Any, ctx: Context) -> Expr:
    x, keepdim = ctx.tensor(node.x), unless(node.keepdims, False)
    if helper := _helper_for(node):
        return ctx.helper(helper)(x, dim=dim, keepdim=keepdim)
    if node.op == "L2" and not isinstance(dim, int):
        return torch.linalg.vector_norm(x, dim=dim, keepdim=keepdim)
    methods = _BOOL_METHODS if node.x.dtype is DType.BOOL else _METHODS
    method = getattr(x, methods.get(node.op, node.op.lower()))
    dtype = _total_dtype(node.x) if node.op in ("Sum", "Prod") else None
    return method(dim=dim, keepdim=keepdim, dtype=dtype)


@implements(Reduce)
def reduce(node: Reduce, ctx: Context) -> Expr:
    axes = node.axes or node.reduced_axes()
    is_total = node.output.rank == 0 and node.op != "LogSumExp"
    if is_total and not _helper_for(node):
        return _call(node, None, ctx)
    if axes is None:
        return _call(node, _all_axes(ctx.tensor(node.x)), ctx)
    if axes and may_repeat(axes, node.x):
        return _call(node, ctx.helper("distinct_axes")(ctx.tensor(node.x), axes), ctx)
    return _call(
        node, axes[0] if len(axes) == 1 and not _helper_for(node) else axes, ctx
    )


@implements(DynamicReduce)
def dynamic_reduce(node: DynamicReduce, ctx: Context) -> Expr:
    x, axes = ctx.tensor(node.x), runtime_axes(node.axes, node.x, ctx)
    if length(node.axes) is not None:
        return _call(node, axes, ctx)
    if not node.skip_if_no_axes:
        return _call(node, binary(axes, "or", _all_axes(x)), ctx)
    axes = ctx.let(axes, "axes", tuple_of(INT))
    return conditional(axes, _call(node, axes, ctx), x)


@implements(ArgExtremum)
def arg_extremum(node: ArgExtremum, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    method = getattr(x.flip(node.axis) if node.last else x, node.op.lower())
    index = method(dim=node.axis, keepdim=unless(node.keepdims, False))
    if not node.last:
        return index
    size = node.x.dim(node.axis)
    last = size - 1 if isinstance(size, int) else x.shape[node.axis] - 1
    return last - index


@implements(Cumulative)
def cumulative(node: Cumulative, ctx: Context) -> Expr:
    x, dim = ctx.tensor(node.x), ctx.int(node.axis)
    if node.reverse or node.exclusive:
        dim = ctx.let(dim, "dim", INT)
    if node.reverse:
        x = x.flip(dim)
    if node.exclusive:
        x = ctx.helper("shift_in")(x, int(node.op == "Prod"), dim=dim)
    totals = getattr(x, _RUNNING[node.op])(dim=dim, dtype=_total_dtype(node.x))
    return totals.flip(dim) if node.reverse else totals
