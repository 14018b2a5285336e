from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.paged_attention import ReadPages, WritePages


@implements(WritePages)
def write_pages(node: WritePages, ctx: Context) -> Expr:
    ctx.suggest(node.position, "position")
    operands = node.cache, node.new, node.table, node.sequence, node.position
    return ctx.helper("write_pages")(*map(ctx.tensor, operands))


@implements(ReadPages)
def read_pages(node: ReadPages, ctx: Context) -> Expr:
    ctx.suggest(node.lengths, "lengths")
    operands = node.cache, node.table, node.lengths
    return ctx.helper("read_pages")(*map(ctx.tensor, operands))
