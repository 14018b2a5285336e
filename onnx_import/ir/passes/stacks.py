"""Put back together the recurrent modules that exporters write as one node a layer."""

from __future__ import annotations

from typing import Any, TypeGuard

from onnx_import.ir.graph import Graph, Node, Value
from onnx_import.ir.nodes.recurrent import RecurrentLayer
from onnx_import.ir.nodes.reshape import Transpose
from onnx_import.ir.nodes.slicing import Concat, Cut
from onnx_import.ir.passes.layout import sliced

_SETTINGS = ("kind", "hidden_size", "direction", "batch_first", "nonlinearity")


def restore_recurrent_modules(graph: Graph) -> bool:
    """Whether anything changed. The states are cut apart and joined in plain nodes."""
    changed = False
    for node in list(graph.nodes):
        for subgraph in node.subgraphs:
            changed |= restore_recurrent_modules(subgraph)
        if isinstance(node, RecurrentLayer) and node in graph.nodes:
            layers = [node]
            while upper := _next_layer(layers, graph):
                layers.append(upper)
            stack = _stack(layers, graph) if layers[1:] else node
            changed |= _put_batch_first(stack, graph) or stack is not node
    return changed


def _settings(layer: RecurrentLayer) -> list[Any]:
    return [
        *(getattr(layer, name) for name in _SETTINGS),
        *(layer.origin.scope, layer.lengths, len(layer.weights)),
        *(layer.initial_h is None, layer.initial_c is None),
    ]


def _next_layer(layers: list[RecurrentLayer], graph: Graph) -> RecurrentLayer | None:
    """The layer that alone reads the last one's steps, if one module can run both."""
    upper, *others = graph.readers().get(layers[-1].output, [None])
    if others or not isinstance(upper, RecurrentLayer) or upper not in graph.nodes:
        return None
    if upper.x is not layers[-1].output or upper.direction == "reverse":
        return None
    is_tied = any(set(upper.sources) & set(layer.sources) for layer in layers)
    if is_tied or _settings(upper) != _settings(layers[0]):
        return None
    states = [state for layer in layers for state in layer.outputs[1:]]
    meanwhile = graph.nodes[graph.nodes.index(layers[0]) : graph.nodes.index(upper) + 1]
    is_needed_early = Graph([], meanwhile, []).readers().keys() & states
    return None if is_needed_early else upper


def _stack(layers: list[RecurrentLayer], graph: Graph) -> RecurrentLayer:
    first, last = layers[0], layers[-1]
    nodes: list[Node] = []

    def joined(states: list[Value | None]) -> Value | None:
        if not (parts := tuple(filter(None, states))):
            return None
        concat = Concat(parts=parts, axis=0)
        nodes.append(concat.attach(first.origin, [Value(concat.infer())]))
        return concat.output

    sources = tuple(source for layer in layers for source in layer.sources)
    weights = tuple(
        weight._replace(
            key=weight.key.replace("_l0", f"_l{index}"),
            source=sources.index(layer.sources[weight.source]),
        )
        for index, layer in enumerate(layers)
        for weight in layer.weights
    )
    stack = first.replace(
        layers=len(layers),
        sources=sources,
        weights=weights,
        initial_h=joined([layer.initial_h for layer in layers]),
        initial_c=joined([layer.initial_c for layer in layers]),
    )
    states = [Value(type) for type in stack.infer()[1:]]
    nodes.append(stack.attach(first.origin, [last.output, *states]))
    for index, layer in enumerate(layers):
        cut = Cut(0, index * layer.directions, (index + 1) * layer.directions, 1)
        for whole, part in zip(states, layer.outputs[1:]):
            nodes.append(sliced(whole, [cut]).attach(first.origin, [part]))
    end = graph.nodes.index(last)
    graph.nodes[: end + 1] = [n for n in graph.nodes[:end] if n not in layers] + nodes
    return stack


def _swaps_batch(node: Node | None, layer: RecurrentLayer) -> TypeGuard[Transpose]:
    is_swap = isinstance(node, Transpose) and node.perm == (1, 0, 2)
    return is_swap and node is not None and node.origin.scope == layer.origin.scope


def _put_batch_first(layer: RecurrentLayer, graph: Graph) -> bool:
    before, (steps, *states) = layer.x.producer, layer.outputs
    if layer.batch_first or not _swaps_batch(before, layer):
        return False
    readers = graph.readers().get(steps, [])
    after = next((n for n in readers if _swaps_batch(n, layer)), None)
    if readers and after not in graph.nodes:
        return False
    swapped = layer.replace(x=before.x, batch_first=True)
    result = after.output if after else Value(swapped.infer()[0])
    nodes: list[Node] = [swapped.attach(layer.origin, [result, *states])]
    if others := [node for node in readers if node is not after]:
        # The exporter cancelled these readers' own transposition against the module's.
        origin = (others[0] or layer).origin
        nodes.append(Transpose(x=result, perm=(1, 0, 2)).attach(origin, [steps]))
    index = graph.nodes.index(layer)
    graph.nodes[index : index + 1] = nodes
    graph.nodes = [node for node in graph.nodes if node is not after]
    return True
