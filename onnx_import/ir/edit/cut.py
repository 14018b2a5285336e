"""Cutting a graph at named values."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence

from onnx import GraphProto, TypeProto, ValueInfoProto, defs, helper

from onnx_import.errors import OptionError
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.sizes import Dim, Size, Symbol
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.edit.names import require_known
from onnx_import.ir.edit.values import infer_where_possible
from onnx_import.ir.load import ModelFile, protos
from onnx_import.ir.reader.infer import write_type
from onnx_import.ir.reader.support import opset_versions


def cut_graph(file: ModelFile, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    """Original inputs that are still needed follow `inputs`; the others are dropped."""
    graph = file.proto.graph
    _require_values(graph, [*inputs, *outputs])
    outputs = outputs or [info.name for info in graph.output]
    nodes, needed = protos.needed_nodes(graph, outputs, given=set(inputs))
    if unused := [name for name in inputs if name not in needed]:
        raise OptionError(
            f"No output depends on {unused[0]!r} after the cut, so it cannot be an input."
        )
    new_inputs = _input_infos(file, inputs)
    declared = {info.name: info for info in graph.output}
    new_outputs = [copy.copy(declared.get(n, ValueInfoProto(name=n))) for n in outputs]

    protos.keep_nodes(graph, nodes)
    fresh = protos.FreshNames(graph)
    for node in graph.node:  # one that is kept for its other outputs
        node.output[:] = [fresh.like(n) if n in inputs else n for n in node.output]
    needed.difference_update(inputs)
    protos.keep_only(graph.initializer, lambda tensor: tensor.name in needed)
    protos.keep_only(graph.sparse_initializer, lambda t: t.values.name in needed)
    for infos in (graph.input, graph.value_info):
        protos.keep_only(infos, lambda info: info.name in needed)
    for index, info in enumerate(new_inputs):
        graph.input.insert(index, info)
    del graph.output[:]
    graph.output.extend(new_outputs)


def _require_values(graph: GraphProto, names: Sequence[str]) -> None:
    known = protos.defined_names(graph)
    for name in (name for name in names if name not in known):
        for node in graph.node:
            if node.name == name:
                choices = ", ".join(map(repr, filter(None, node.output)))
                raise OptionError(
                    f"{name!r} is a node. Cut at a value it gives: {choices}."
                )
        if any(name in protos.defined_names(g) for g in protos.nested_graphs(graph)):
            raise OptionError(
                f"{name!r} lies inside an If, Loop or Scan; only the main graph can be cut."
            )
    require_known(names, known, "value")


def _input_infos(file: ModelFile, names: Sequence[str]) -> list[ValueInfoProto]:
    graph = file.proto.graph
    infos = {name: copy.copy(info) for name, info in protos.real_inputs(graph).items()}
    if inner := [name for name in names if name not in infos]:
        values = infer_where_possible(file, protos.needed_nodes(graph, inner)[0])
        for name in inner:
            type = (
                _type(values[name])
                if name in values
                else _sibling_type(file, name, values)
            )
            infos[name] = helper.make_value_info(name, type)
    return [infos[name] for name in names]


def _type(value: Value) -> TypeProto:
    if value.shape is None:
        return write_type(value.type)
    return helper.make_tensor_type_proto(value.dtype, list(map(_size, value.shape)))


def _size(dim: Dim) -> int | str | None:
    if not isinstance(dim, Size):
        return dim
    return dim.atom.name or None if isinstance(dim.atom, Symbol) else None


def _sibling_type(file: ModelFile, name: str, values: Mapping[str, Value]) -> TypeProto:
    """The element type that a value must share with an operand whose type is known."""
    opsets = opset_versions(file.proto)
    for node in (node for node in file.proto.graph.node if name in node.input):
        schema_key = (node.op_type, opsets[node.domain], node.domain)
        if not defs.has(*schema_key):
            continue
        parameters = zip(node.input, defs.get_schema(*schema_key).inputs)
        variables = {n: p.type_str for n, p in parameters if p.is_homogeneous}
        for sibling, variable in variables.items():
            if variable == variables.get(name) and sibling in values:
                if isinstance(type := values[sibling].type, TensorType):
                    return helper.make_tensor_type_proto(type.dtype, None)
    raise OptionError(
        f"The type of {name!r} is unknown: it follows an unsupported operator, and the "
        "file declares none. Cut at a later value, such as the input of a layer."
    )
