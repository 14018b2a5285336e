from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.codegen.python.symbols import F
from onnx_import.ir.nodes.recurrent import (
    USUAL_ACTIVATIONS,
    GateActivation,
    RecurrentLoop,
)


@implements(RecurrentLoop)
def recurrent_loop(
    node: RecurrentLoop, ctx: Context, wrapper: Expr | None = None
) -> Sequence[Expr | None]:
    cells = [_cell(node, side, ctx) for side in range(node.directions)]
    initial = [ctx.optional(node.initial_h), ctx.optional(node.initial_c)]
    call = ctx.helper("run_cells")(
        [wrapper(cell) for cell in cells] if wrapper else cells,
        ctx.tensor(node.x),
        ctx.tensor(node.weight_ih),
        ctx.tensor(node.weight_hh),
        bias=ctx.optional(node.bias),
        initial=unless(initial[: len(node.outputs) - 1], [None]),
        lengths=ctx.optional(node.lengths),
        reverse=unless(node.direction == "reverse", False),
        batch_first=unless(node.batch_first, False),
    )
    return ctx.unpack(call, ["", "h", "c"][: len(node.outputs)])


def _cell(node: RecurrentLoop, side: int, ctx: Context) -> Expr:
    activations = node.activations[side]
    is_usual = tuple(a.name for a in activations) == USUAL_ACTIVATIONS[node.kind]
    return ctx.helper(f"{node.kind.lower()}_cell")(
        *(_activation(activation, ctx) for activation in activations if not is_usual),
        clip=node.clip,
        peepholes=node.peepholes and ctx.tensor(node.peepholes)[side],
        coupled=unless(node.input_forget, False),
        linear_before_reset=unless(node.linear_before_reset, False),
    )


def _activation(activation: GateActivation, ctx: Context) -> Expr:
    if activation.arguments:
        return ctx.helper("gate_activation")(activation.name, *activation.arguments)
    return getattr(F, activation.name)
