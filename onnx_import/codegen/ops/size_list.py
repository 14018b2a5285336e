from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
)
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.shapes import length
from onnx_import.ir.nodes.size_list import SizeList


@implements(SizeList)
def size_list(node: SizeList, ctx: Context) -> Expr:
    return ctx.let([ctx.int(item) for item in node.items], "shape")


def shape_argument(vector: Value, ctx: Context) -> Expr:
    """A vector, which may be a SizeList, as a Python sequence of ints."""
    is_list = isinstance(vector.producer, SizeList)
    return ctx.tensor(vector) if is_list else ctx.ints(vector)


def shape_arguments(vector: Value, ctx: Context) -> list[Expr]:
    """For functions that take sizes either one by one or as a sequence."""
    if vector.dims:
        return [ctx.dim(dim) for dim in vector.dims]
    return [shape_argument(vector, ctx)]


def may_repeat(axes: Sequence[int], x: Value) -> bool:
    """Whether one axis could be listed both from the front and from the back."""
    return x.rank is None and min(axes) < 0 <= max(axes)


def runtime_axes(axes: Value, x: Value, ctx: Context) -> Expr:
    """Axes that the run decides. ONNX lets them repeat, and torch does not."""
    if length(axes) == 1:
        return ctx.ints(axes)
    return ctx.helper("distinct_axes")(ctx.tensor(x), ctx.ints(axes))
