"""Small questions about protobuf graphs, and in-place changes to them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import onnx
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto

from onnx_import.ir.load.structure import subgraphs


def inner_graphs(node: NodeProto) -> Iterator[GraphProto]:
    for attribute in node.attribute:
        yield from subgraphs(attribute)


def nested_graphs(graph: GraphProto) -> Iterator[GraphProto]:
    yield graph
    for node in graph.node:
        for inner in inner_graphs(node):
            yield from nested_graphs(inner)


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
    graph: GraphProto | onnx.FunctionProto,
    outputs: Iterable[str],
    given: Collection[str] = (),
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


def keep_nodes(graph: GraphProto | onnx.FunctionProto, nodes: list[NodeProto]) -> None:
    kept = set(map(id, nodes))
    keep_only(graph.node, lambda node: id(node) in kept)


class FreshNames:
    """Value names that no graph of the model uses."""

    def __init__(self, graph: GraphProto, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved).union(*map(defined_names, nested_graphs(graph)))

    def like(self, stem: str) -> str:
        name, count = stem, 0
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}"
        self._taken.add(name)
        return name


def nested_nodes(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    for node in nodes:
        yield node
        for graph in inner_graphs(node):
            yield from nested_nodes(graph.node)


def all_nodes(model: ModelProto) -> Iterator[NodeProto]:
    yield from nested_nodes(model.graph.node)
    for function in model.functions:
        yield from nested_nodes(function.node)


def all_graphs(model: ModelProto) -> list[GraphProto]:
    return [model.graph, *(g for node in all_nodes(model) for g in inner_graphs(node))]


def all_tensors(model: ModelProto) -> Iterator[TensorProto]:
    for graph in all_graphs(model):
        yield from graph.initializer
        for sparse in graph.sparse_initializer:
            yield from (sparse.values, sparse.indices)
    for node in all_nodes(model):
        for attribute in node.attribute:
            if attribute.HasField("t"):
                yield attribute.t
            yield from attribute.tensors


def constants(model: ModelProto) -> dict[str, TensorProto]:
    found = {t.name: t for graph in all_graphs(model) for t in graph.initializer}
    for node in all_nodes(model):
        if node.op_type != "Constant":
            continue
        for attribute in node.attribute:
            if attribute.HasField("t"):
                found[node.output[0]] = attribute.t
            elif attribute.HasField("i"):
                found[node.output[0]] = onnx.helper.make_tensor(
                    "", TensorProto.INT64, [], [attribute.i]
                )
    return found


def fed_inputs(model: ModelProto) -> list[onnx.ValueInfoProto]:
    """The inputs that `forward` takes."""
    return list(real_inputs(model.graph).values())


def tensor_type(kind: onnx.TypeProto) -> onnx.TypeProto.Tensor | None:
    """The type of the tensors in a value, through sequences and optionals."""
    which = kind.WhichOneof("value")
    if which in ("sequence_type", "optional_type"):
        return tensor_type(getattr(kind, which).elem_type)
    return kind.tensor_type if which == "tensor_type" else None


def int_attribute(node: NodeProto, name: str, default: int = 0) -> int:
    return next((a.i for a in node.attribute if a.name == name), default)


def declared_size(dim: onnx.TensorShapeProto.Dimension) -> int | str | None:
    """A size, a name, or None for any of the ways in which exporters leave it open."""
    if dim.HasField("dim_value") and dim.dim_value >= 0:
        return dim.dim_value
    return None if dim.dim_param in ("", "?", "None", "-1") else dim.dim_param
