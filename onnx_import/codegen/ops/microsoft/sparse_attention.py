from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.sparse_attention import VisibleBlocks


@implements(VisibleBlocks)
def visible_blocks(node: VisibleBlocks, ctx: Context) -> Expr:
    operands = node.query, node.visible, node.start, node.row_starts, node.columns
    return ctx.helper("visible_blocks")(
        *map(ctx.tensor, operands), block_size=node.block_size
    )
