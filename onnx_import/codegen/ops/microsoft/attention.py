from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.microsoft.attention import (
    DEFAULT_FILL,
    CausalBias,
    PaddingBias,
)


@implements(PaddingBias)
def padding_bias(node: PaddingBias, ctx: Context) -> Expr:
    ctx.suggest(node.mask, "lengths" if node.mask.rank == 1 else "tokens")
    mask, key = ctx.tensor(node.mask), ctx.tensor(node.key)
    return ctx.helper("padding_bias")(mask, key, fill=unless(node.fill, DEFAULT_FILL))


@implements(CausalBias)
def causal_bias(node: CausalBias, ctx: Context) -> Expr:
    return ctx.helper("hide_future")(
        ctx.tensor(node.query),
        ctx.tensor(node.key),
        bias=ctx.optional(node.bias),
        offset=unless(ctx.int(node.offset), 0),
    )
