"""Find the recurrent nodes that nn.RNN, nn.GRU and nn.LSTM can express."""

from __future__ import annotations

import math

from onnx_import.codegen.lower.nodes import LayerWeight, RecurrentLayer
from onnx_import.codegen.lower.spans import Span, between, joined, spans_of
from onnx_import.ir.core.graph import Graph
from onnx_import.ir.nodes.recurrent import USUAL_ACTIVATIONS, Recurrent, RecurrentLoop

# For each of torch's gates, its place among ONNX's.
GATE_ORDER = {"RNN": (0,), "GRU": (1, 0, 2), "LSTM": (0, 2, 3, 1)}


def use_recurrent_layers(graph: Graph) -> None:
    for position, node in enumerate(graph.nodes):
        for subgraph in node.subgraphs:
            use_recurrent_layers(subgraph)
        if type(node) is RecurrentLoop and (layer := _as_layer(node)):
            graph.nodes[position] = layer.attach(node.origin, node.outputs)


def _as_layer(loop: RecurrentLoop) -> RecurrentLayer | None:
    names = {tuple(entry.name for entry in side) for side in loop.activations}
    is_standard = (
        names in ({USUAL_ACTIVATIONS[loop.kind]}, {("relu",)})
        and (loop.kind != "GRU" or loop.linear_before_reset)
        and (loop.peepholes, loop.clip, loop.input_forget) == (None, None, False)
        and (loop.direction != "reverse" or loop.lengths is None)
    )
    if not is_standard or not (tensors := _torch_tensors(loop)):
        return None
    sources = list(dict.fromkeys(spans[0].source for _, spans in tensors.values()))
    weights = [
        LayerWeight(
            key, shape, sources.index(spans[0].source), tuple(s[1:] for s in spans)
        )
        for key, (shape, spans) in tensors.items()
    ]
    shared = {name: getattr(loop, name) for name in Recurrent.__annotations__}
    return RecurrentLayer(
        **shared,
        sources=tuple(sources),
        weights=tuple(weights),
        nonlinearity=loop.activations[0][-1].name,
    )


def _torch_tensors(
    loop: RecurrentLoop,
) -> dict[str, tuple[tuple[int, ...], list[Span]]] | None:
    """The shape and elements of each of torch's keys, if one constant holds them."""
    order, tensors = GATE_ORDER[loop.kind], {}
    operands = [(loop.weight_ih, ["weight_ih"]), (loop.weight_hh, ["weight_hh"])]
    operands += [(loop.bias, ["bias_ih", "bias_hh"])] if loop.bias else []
    for value, names in operands:
        spans, whole = spans_of(value), value.static_shape
        if not spans or not whole:
            return None
        shape = (len(order) * loop.hidden_size, *whole[2:])
        size = math.prod(shape) // len(order)
        suffixes = ["_l0", "_l0_reverse"][: loop.directions]
        keys = [name + suffix for suffix in suffixes for name in names]
        for index, key in enumerate(keys):
            starts = [(index * len(order) + gate) * size for gate in order]
            runs = joined(between(spans, start, start + size) for start in starts)
            if len({run.source for run in runs}) != 1:
                return None
            tensors[key] = shape, runs
    return tensors
