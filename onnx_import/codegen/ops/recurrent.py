from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from onnx_import.codegen.context import Context
from onnx_import.codegen.members import Weight
from onnx_import.codegen.names import F, nn, torch
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.annotations import TENSOR
from onnx_import.codegen.python.expr import Expr, Var, unless
from onnx_import.codegen.python.statements import Assign
from onnx_import.ir.data import Array
from onnx_import.ir.graph import Value
from onnx_import.ir.nodes.recurrent import (
    USUAL_ACTIVATIONS,
    GateActivation,
    LayerWeight,
    Recurrent,
    RecurrentLayer,
    RecurrentLoop,
)


@implements(RecurrentLayer)
def recurrent_layer(node: RecurrentLayer, ctx: Context) -> Sequence[Expr | None]:
    layer, x, time = _layer(node, ctx), ctx.tensor(node.x), int(node.batch_first)
    is_reversed, initial = node.direction == "reverse", _initial_state(node, ctx)
    if node.lengths is not None:
        call = ctx.helper("run_padded")(layer, x, ctx.tensor(node.lengths), *initial)
    else:
        call = layer(x.flip(time) if is_reversed else x, *initial)
    steps, *states = _unpack(call, node, ctx)
    return [steps.flip(time) if steps and is_reversed else steps, *states]


def _layer(node: RecurrentLayer, ctx: Context) -> Expr:
    weights = {w.key: _stored(w, node.sources[w.source]) for w in node.weights}
    init = getattr(nn, node.kind)(
        node.weights[0].shape[1],
        node.hidden_size,
        num_layers=unless(node.layers, 1),
        nonlinearity=unless(node.nonlinearity, "tanh"),
        bias=unless("bias_ih_l0" in weights, True),
        batch_first=unless(node.batch_first, False),
        bidirectional=unless(node.directions == 2, False),
    )
    hint = node.kind.lower()
    layer = ctx.layer(init, hint, **weights)
    # Layers of different settings cannot share a module, so this one gets a copy.
    layer = layer or ctx.layer(init, hint, **{k: w.data for k, w in weights.items()})
    assert layer is not None
    return layer


def _stored(weight: LayerWeight, source: Value) -> Weight:
    data = source.data
    assert data is not None
    if data.shape == weight.shape and len(weight.runs) == 1:
        return Weight.of(source)

    def gather(array: Array) -> Array:
        flat = array.reshape(-1)
        return np.concatenate([flat[start:stop] for start, stop in weight.runs])

    size = sum(stop - start for start, stop in weight.runs)
    gates = data.derive(f"flat_ranges{weight.runs}", gather, (size,))
    return Weight(gates.reshape(weight.shape), source)


def _initial_state(node: Recurrent, ctx: Context) -> list[Expr | tuple[Expr, ...]]:
    """The argument that torch's layers take, or none for zeros."""
    h, c = ctx.optional(node.initial_h), ctx.optional(node.initial_c)
    if (given := h or c) is None:
        return []
    if node.kind != "LSTM":
        return [given]
    return [(h or torch.zeros_like(given), c or torch.zeros_like(given))]


def _unpack(call: Expr, node: Recurrent, ctx: Context) -> list[Expr | None]:
    steps, *states = (Var(hint, TENSOR) for hint in ["", "h", "c"])
    wanted = [ctx.wants(output) for output in node.outputs]
    is_pair = node.kind == "LSTM" and any(wanted[1:])
    ctx.emit(Assign((steps, tuple(states) if is_pair else states[0]), call))
    return [var if is_read else None for var, is_read in zip([steps, *states], wanted)]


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
