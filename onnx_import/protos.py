"""Views of the ONNX file itself, for the tools that must not rely on its translation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import onnx
from onnx import GraphProto, ModelProto, NodeProto, TensorProto

from onnx_import.ir.edit.protos import inner_graphs, real_inputs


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
