from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.grouped_attention import WriteCache


@implements(WriteCache)
def write_cache(node: WriteCache, ctx: Context) -> Expr:
    ctx.suggest(node.start, "start")
    operands = map(ctx.tensor, (node.past, node.new, node.start))
    return ctx.helper("write_cache")(*operands, ctx.int(node.total))
