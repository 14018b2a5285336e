"""Remove the nodes that no output depends on."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable

from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.core.sizes import Symbol, symbols


def remove_dead_code(graph: Graph) -> None:
    """A value also lives if it is the only tensor from which a needed size can be read."""
    live: set[Node] = set()
    needed = list(graph.outputs)
    while needed:
        _mark(needed, live)
        needed = []
        _find_carriers(graph, live, ChainMap(), needed)
    _sweep(graph, live)


def _mark(values: list[Value], live: set[Node]) -> None:
    while values:
        node = values.pop().producer
        if node is not None and node not in live:
            live.add(node)
            values += node.inputs
            for subgraph in node.subgraphs:
                values += subgraph.outputs


def _find_carriers(
    graph: Graph,
    live: set[Node],
    carriers: ChainMap[Symbol, Value],
    needed: list[Value],
) -> None:
    """Add to `needed` the dead values whose sizes live nodes read."""

    def is_live(value: Value) -> bool:
        return value.producer is None or value.producer in live

    def offer(values: Iterable[Value]) -> None:
        for value in values:
            for _, size in value.dynamic_sizes():
                if isinstance(symbol := size.atom, Symbol):
                    best = carriers.get(symbol)
                    if best is None or (is_live(value) and not is_live(best)):
                        carriers[symbol] = value

    def require(values: Iterable[Value]) -> None:
        for value in values:
            if value.sizes is not None:
                found = (carriers.get(symbol) for symbol in symbols(value.sizes.flat))
                needed.extend(c for c in found if c and not is_live(c))

    offer(graph.inputs)
    for node in graph.nodes:
        if node in live:
            require(node.inputs)
            for subgraph in node.subgraphs:
                _find_carriers(subgraph, live, carriers.new_child(), needed)
        offer(node.outputs)
    require(graph.outputs)


def _sweep(graph: Graph, live: set[Node]) -> None:
    graph.nodes = [node for node in graph.nodes if node in live]
    for node in graph.nodes:
        for subgraph in node.subgraphs:
            _sweep(subgraph, live)
