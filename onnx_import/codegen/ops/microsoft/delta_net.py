from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.delta_net import DeltaTransitions, UnitLength


@implements(UnitLength)
def unit_length(node: UnitLength, ctx: Context) -> Expr:
    return ctx.helper("l2_norm")(ctx.tensor(node.x))


@implements(DeltaTransitions)
def delta_transitions(node: DeltaTransitions, ctx: Context) -> Expr:
    operands = node.key, node.value, node.state, node.decay, node.beta, node.counts
    return ctx.helper("delta_transitions")(
        *map(ctx.tensor, operands), capacity=node.capacity
    )
