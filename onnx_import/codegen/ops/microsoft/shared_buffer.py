from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.shared_buffer import AppendToBuffer


@implements(AppendToBuffer)
def append_to_buffer(node: AppendToBuffer, ctx: Context) -> Sequence[Expr]:
    call = ctx.helper("append_to_buffer")(
        ctx.tensor(node.buffer),
        ctx.tensor(node.new),
        ctx.int(node.used),
        beams=ctx.optional(node.beams),
    )
    return ctx.unpack(call, ["", "buffer"])
