from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
)
from onnx_import.ir.nodes.softmax import Softmax


@implements(Softmax)
def softmax(node: Softmax, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    rows, dim = (x.flatten(node.axis), -1) if node.flatten else (x, node.axis)
    if node.op == "Hardmax":
        result = ctx.helper("hardmax")(rows, dim=dim)
    elif node.op == "LogSoftmax" and node.x.dtype.bits == 16:
        # torch's half kernel rounds the sum, and so loses results close to 0.
        result = rows.float().log_softmax(dim=dim).to(ctx.dtype(node.output))
    else:
        result = (rows.softmax if node.op == "Softmax" else rows.log_softmax)(dim=dim)
    return result.reshape_as(x) if node.flatten else result
