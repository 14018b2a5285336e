from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.causal_conv import Histories, JoinHistories


@implements(Histories)
def histories(node: Histories, ctx: Context) -> Expr:
    after_first_step = ctx.tensor(node.samples)[:, :, 1:]
    return after_first_step.unfold(2, node.size, 1).transpose(1, 2)


@implements(JoinHistories)
def join_histories(node: JoinHistories, ctx: Context) -> Sequence[Expr]:
    operands = map(ctx.tensor, (node.x, node.past, node.offsets))
    call = ctx.helper("join_histories")(*operands)
    return ctx.unpack(call, ["samples", "windows", "state"])
