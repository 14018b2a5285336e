from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.rare.linear_attention import LinearAttention


@implements(LinearAttention)
def linear_attention(node: LinearAttention, ctx: Context) -> Sequence[Expr]:
    for name in ("query", "key", "value", "state", "decay", "beta"):
        ctx.suggest(getattr(node, name), name)
    call = ctx.helper("linear_attention")(
        *map(ctx.tensor, (node.query, node.key, node.value)),
        state=ctx.optional(node.state),
        decay=ctx.optional(node.decay),
        beta=ctx.optional(node.beta),
        scale=node.scale,
        keep_states=unless(node.keep_states, False),
    )
    return ctx.unpack(call, ["", "state", "states"][: len(node.outputs)])
