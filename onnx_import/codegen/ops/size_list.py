from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
)
from onnx_import.ir.graph import Value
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
