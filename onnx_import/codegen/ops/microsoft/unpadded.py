from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.unpadded import RemovePadding, RestorePadding


@implements(RemovePadding)
def remove_padding(node: RemovePadding, ctx: Context) -> Sequence[Expr]:
    call = ctx.helper("remove_padding")(ctx.tensor(node.x), ctx.tensor(node.lengths))
    return ctx.unpack(call, ["", "offsets", "starts", "longest"])


@implements(RestorePadding)
def restore_padding(node: RestorePadding, ctx: Context) -> Expr:
    tokens, offsets = ctx.tensor(node.tokens), ctx.tensor(node.offsets)
    return ctx.helper("restore_padding")(tokens, offsets)
