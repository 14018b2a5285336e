from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.dtypes import DType
from onnx_import.ir.nodes.cast import Cast

_METHODS = {
    DType.FLOAT32: "float",
    DType.FLOAT64: "double",
    DType.FLOAT16: "half",
    DType.INT64: "long",
    DType.INT32: "int",
    DType.BOOL: "bool",
}


@implements(Cast)
def cast(node: Cast, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    if node.to in _METHODS and not ctx.precision.follows(node.output):
        return getattr(x, _METHODS[node.to])()
    return x.to(ctx.dtype(node.output))
