"""Put back together the recurrent modules that exporters write as one node a layer."""

from __future__ import annotations

from typing import Any, TypeGuard

from onnx_import.codegen.lower.nodes import RecurrentLayer
from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.nodes.reshape import Transpose
from onnx_import.ir.nodes.slicing import Concat, Cut
from onnx_import.ir.passes.cleanup.layout import sliced

_SETTINGS = ("kind", "hidden_size", "direction", "batch_first", "nonlinearity")


Readers = dict[Value, list[Node | None]]
Replacements = dict[Node, list[Node]]


def restore_recurrent_modules(graph: Graph) -> bool:
    """Whether anything changed. The states are cut apart and joined in plain nodes."""
    inner = [restore_recurrent_modules(g) for n in graph.nodes for g in n.subgraphs]
    if not any(isinstance(node, RecurrentLayer) for node in graph.nodes):
        return any(inner)
    stacked = _replace(graph, _stacks(graph))
    swapped = _replace(graph, _batch_first_layers(graph))
    return stacked or swapped or any(inner)


def _replace(graph: Graph, replacements: Replacements) -> bool:
    graph.nodes = [
        new for node in graph.nodes for new in replacements.get(node, [node])
    ]
    return bool(replacements)


def _settings(layer: RecurrentLayer) -> list[Any]:
    return [
        *(getattr(layer, name) for name in _SETTINGS),
        *(layer.origin.scope, layer.lengths, len(layer.weights)),
        *(layer.initial_h is None, layer.initial_c is None),
    ]


def _stacks(graph: Graph) -> Replacements:
    """Each stack takes the place of its last layer."""
    readers = graph.readers()
    positions = {node: position for position, node in enumerate(graph.nodes)}
    first_reads: dict[Value, int] = {}
    for node, position in positions.items():
        for value in Graph([], [node], []).readers():
            first_reads.setdefault(value, position)
    replacements: Replacements = {}
    for node in graph.nodes:
        if not isinstance(node, RecurrentLayer) or node in replacements:
            continue
        layers, sources, deadline = [node], set(node.sources), len(positions)
        while upper := _layer_above(layers[-1], readers):
            # A stack gives its states only after its last layer has run.
            states = layers[-1].outputs[1:]
            deadline = min([deadline, *(first_reads.get(s, deadline) for s in states)])
            is_tied = not sources.isdisjoint(upper.sources)
            if is_tied or positions.get(upper, deadline) >= deadline:
                break
            layers.append(upper)
            sources.update(upper.sources)
        if len(layers) > 1:
            replacements |= dict.fromkeys(layers, [])
            replacements[layers[-1]] = _stack(layers)
    return replacements


def _layer_above(layer: RecurrentLayer, readers: Readers) -> RecurrentLayer | None:
    """The layer that alone reads this one's steps, if one module can run both."""
    upper, *others = readers.get(layer.output, [None])
    if others or not isinstance(upper, RecurrentLayer) or upper.x is not layer.output:
        return None
    is_alike = upper.direction != "reverse" and _settings(upper) == _settings(layer)
    return upper if is_alike else None


def _stack(layers: list[RecurrentLayer]) -> list[Node]:
    first, last = layers[0], layers[-1]
    nodes: list[Node] = []

    def joined(states: list[Value | None]) -> Value | None:
        if not (parts := tuple(filter(None, states))):
            return None
        concat = Concat(parts=parts, axis=0)
        nodes.append(concat.attach(first.origin, [Value(concat.infer())]))
        return concat.output

    sources = tuple(source for layer in layers for source in layer.sources)
    places = {source: index for index, source in enumerate(sources)}
    weights = tuple(
        weight._replace(
            key=weight.key.replace("_l0", f"_l{index}"),
            source=places[layer.sources[weight.source]],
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
    return nodes


def _swaps_batch(node: Node | None, layer: RecurrentLayer) -> TypeGuard[Transpose]:
    is_swap = isinstance(node, Transpose) and node.perm == (1, 0, 2)
    return is_swap and node is not None and node.origin.scope == layer.origin.scope


def _batch_first_layers(graph: Graph) -> Replacements:
    """Each layer that lies between two transpositions takes their place too."""
    readers, own = graph.readers(), set(graph.nodes)
    replacements: Replacements = {}
    for layer in graph.nodes:
        if not isinstance(layer, RecurrentLayer) or layer.batch_first:
            continue
        before, (steps, *states) = layer.x.producer, layer.outputs
        users = readers.get(steps, [])
        after = next((node for node in users if _swaps_batch(node, layer)), None)
        if not _swaps_batch(before, layer) or (users and after not in own):
            continue
        swapped = layer.replace(x=before.x, batch_first=True)
        result = after.output if after else Value(swapped.infer()[0])
        replacements[layer] = [swapped.attach(layer.origin, [result, *states])]
        if after:
            replacements[after] = []
        if others := [node for node in users if node is not after]:
            # The exporter cancelled these readers' own transposition against the module's.
            back = Transpose(x=result, perm=(1, 0, 2))
            replacements[layer].append(
                back.attach((others[0] or layer).origin, [steps])
            )
    return replacements
