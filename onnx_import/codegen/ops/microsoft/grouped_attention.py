from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.grouped_attention import SlideCache, WriteCache


@implements(WriteCache)
def write_cache(node: WriteCache, ctx: Context) -> Expr:
    ctx.suggest(node.start, "start")
    operands = map(ctx.tensor, (node.past, node.new, node.start))
    return ctx.helper("write_cache")(*operands, ctx.int(node.total))


@implements(SlideCache)
def slide_cache(node: SlideCache, ctx: Context) -> Sequence[Expr]:
    ctx.suggest(node.start, "start")
    ctx.suggest(node.lengths, "lengths")
    operands = map(ctx.tensor, (node.past, node.new, node.start, node.lengths))
    call = ctx.helper("slide_cache")(*operands, window=node.window)
    return ctx.unpack(call, ["", "first", "present"])
