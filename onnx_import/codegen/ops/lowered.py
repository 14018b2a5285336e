"""The emitters of `lower/nodes.py`."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.lower.nodes import (
    ActivationInPlace,
    AddInPlace,
    ChannelsLast,
    ChannelsLastConv,
    ChannelsLastConvTranspose,
    HeadRows,
    LayerWeight,
    RecurrentLayer,
    ScaleShift,
)
from onnx_import.codegen.ops.conv import conv, conv_transpose
from onnx_import.codegen.ops.packed import linear_layer
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.annotations import TENSOR
from onnx_import.codegen.python.expr import Expr, Var, unless
from onnx_import.codegen.python.statements import Assign
from onnx_import.codegen.python.symbols import F, nn, torch
from onnx_import.codegen.state.members import Weight
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.transforms import Runs
from onnx_import.ir.nodes.recurrent import Recurrent

implements(ChannelsLastConv)(conv)
implements(ChannelsLastConvTranspose)(conv_transpose)


@implements(ScaleShift)
def scale_shift(node: ScaleShift, ctx: Context) -> Expr:
    x, scale, bias = map(ctx.tensor, node.inputs)
    return (x.mul_(scale) if node.in_place else x.mul(scale)).add_(bias)


@implements(ActivationInPlace)
def activation_in_place(node: ActivationInPlace, ctx: Context) -> Expr:
    function, slope = getattr(F, node.function), unless(node.negative_slope, 0.01)
    return function(ctx.tensor(node.x), negative_slope=slope, inplace=True)


@implements(AddInPlace)
def add_in_place(node: AddInPlace, ctx: Context) -> Expr:
    return ctx.tensor(node.x).add_(ctx.tensor(node.other))


@implements(ChannelsLast)
def channels_last(node: ChannelsLast, ctx: Context) -> Expr:
    # `contiguous` would leave a single channel as it is.
    layout = torch.contiguous_format if node.undo else torch.channels_last
    return ctx.tensor(node.x).to(memory_format=layout)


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
    is_cell = _is_single_lstm_step(node)
    init = (ctx.helper("SingleStepLSTM") if is_cell else getattr(nn, node.kind))(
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


def _is_single_lstm_step(node: RecurrentLayer) -> bool:
    """As in a streaming model. Of torch's layers, only the LSTM is slow at that."""
    is_plain = node.kind == "LSTM" and node.layers == node.directions == 1
    goes_on = node.initial_h is not None and node.lengths is None
    return is_plain and goes_on and node.x.dim(int(node.batch_first)) == 1


def _stored(weight: LayerWeight, source: Value) -> Weight:
    data = source.data
    assert data is not None
    if data.shape == weight.shape and len(weight.runs) == 1:
        return Weight.of(source)
    return Weight(data.then(Runs(weight.runs)).reshape(weight.shape), source)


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


@implements(HeadRows)
def head_rows(node: HeadRows, ctx: Context) -> Expr:
    return linear_layer(node.head, ctx).dequantize(ctx.tensor(node.indices))
