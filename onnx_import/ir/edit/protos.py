"""Small questions about protobuf graphs, and in-place changes to them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from onnx import GraphProto, NodeProto, ValueInfoProto

from onnx_import.ir.load.structure import subgraphs


def inner_graphs(node: NodeProto) -> Iterator[GraphProto]:
    for attribute in node.attribute:
        yield from subgraphs(attribute)


def all_graphs(graph: GraphProto) -> Iterator[GraphProto]:
    yield graph
    for node in graph.node:
        for inner in inner_graphs(node):
            yield from all_graphs(inner)


def constant_names(graph: GraphProto) -> set[str]:
    dense = {tensor.name for tensor in graph.initializer}
    return dense | {tensor.values.name for tensor in graph.sparse_initializer}


def real_inputs(graph: GraphProto) -> dict[str, ValueInfoProto]:
    """The inputs that are not initializers."""
    constants = constant_names(graph)
    return {info.name: info for info in graph.input if info.name not in constants}


def defined_names(graph: GraphProto) -> set[str]:
    names = constant_names(graph) | {info.name for info in graph.input}
    return names.union(*(node.output for node in graph.node)) - {""}


def reads(node: NodeProto) -> set[str]:
    """A node's inputs, and what its subgraphs take from outside."""
    names = set(node.input)
    for graph in inner_graphs(node):
        used = {info.name for info in graph.output}.union(*map(reads, graph.node))
        names |= used - defined_names(graph)
    return names - {""}


def needed_nodes(
    graph: GraphProto, outputs: Iterable[str], given: Collection[str] = ()
) -> tuple[list[NodeProto], set[str]]:
    """The nodes that compute `outputs` without going past `given`, and all they read."""
    needed, nodes = set(outputs), []
    for node in reversed(graph.node):
        if any(name in needed and name not in given for name in node.output):
            nodes.append(node)
            needed |= reads(node)
    return nodes[::-1], needed


def keep_only(container: Any, keep: Callable[[Any], bool]) -> None:
    """Filter a repeated field. Sorting moves pointers, where rebuilding copies weights."""
    count = sum(map(keep, container))
    container.sort(key=lambda item: not keep(item))
    del container[count:]


def keep_nodes(graph: GraphProto, nodes: list[NodeProto]) -> None:
    kept = set(map(id, nodes))
    keep_only(graph.node, lambda node: id(node) in kept)


class FreshNames:
    """Value names that no graph of the model uses."""

    def __init__(self, graph: GraphProto, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved).union(*map(defined_names, all_graphs(graph)))

    def like(self, stem: str) -> str:
        name, count = stem, 0
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name
