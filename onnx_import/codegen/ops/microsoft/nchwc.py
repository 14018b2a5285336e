from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.nchwc import ChannelBlocks


@implements(ChannelBlocks)
def channel_blocks(node: ChannelBlocks, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    if not node.undo:
        return x.unflatten(1, (-1, node.block)).movedim(2, -1).reshape_as(x)
    batch, _, height, width = (ctx.size(node.x, axis) for axis in range(4))
    blocks = x.reshape(batch, node.x.dim(1) // node.block, height, width, node.block)
    return blocks.movedim(-1, 2).flatten(1, 2)
