"""The subgraphs and function bodies inside nodes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TypeAlias

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto

from onnx_import.ir.load.protos import (
    FreshNames,
    all_graphs,
    all_nodes,
    defined_names,
    inner_graphs,
    nested_nodes,
)

Body: TypeAlias = GraphProto | FunctionProto

OVERLOADS_SINCE = 10  # an IR version


def input_names(body: Body) -> list[str]:
    return [item if isinstance(item, str) else item.name for item in body.input]


def output_names(body: Body) -> list[str]:
    return [item if isinstance(item, str) else item.name for item in body.output]


class Bodies:
    """Finds the bodies of a model's nodes. Make it after `separate_calls`."""

    def __init__(self, model: ModelProto) -> None:
        self._functions = {(f.domain, f.name, f.overload): f for f in model.functions}

    def callee(self, node: NodeProto) -> FunctionProto | None:
        return self._functions.get((node.domain, node.op_type, node.overload))

    def inside(self, node: NodeProto) -> list[Body]:
        function = self.callee(node)
        return [function] if function else list(inner_graphs(node))

    def walk(self, body: Body) -> Iterator[Body]:
        yield body
        for node in body.node:
            for inner in self.inside(node):
                yield from self.walk(inner)


def fresh_names(model: ModelProto) -> FreshNames:
    """Names that no graph or function of the model uses."""
    taken = [name for node in all_nodes(model) for name in node.output]
    taken += (name for f in model.functions for name in f.input)
    taken += (name for graph in all_graphs(model) for name in defined_names(graph))
    return FreshNames(model.graph, taken)


def separate_calls(model: ModelProto) -> None:
    """Give each call its own copy of its function, which an edit can then change freely."""
    if not model.functions:
        return
    originals, count = Bodies(model), len(model.functions)
    numbers = itertools.count()
    pending = list(nested_nodes(model.graph.node))
    while pending:
        call = pending.pop()
        if original := originals.callee(call):
            function = model.functions.add()
            function.CopyFrom(original)
            function.overload = call.overload = f"call{next(numbers)}_{call.overload}"
            _bind(function, call)
            pending += nested_nodes(function.node)
    del model.functions[:count]
    model.ir_version = max(model.ir_version, OVERLOADS_SINCE)


def _bind(function: FunctionProto, call: NodeProto) -> None:
    """Write the call's attributes into the body, and blank the inputs that it omits."""
    arguments = {a.name: a for a in (*function.attribute_proto, *call.attribute)}
    given = itertools.zip_longest(function.input, call.input)
    omitted = {name for name, argument in given if not argument}
    for node in list(nested_nodes(function.node)):
        node.input[:] = ["" if name in omitted else name for name in node.input]
        for attribute in [a for a in node.attribute if a.ref_attr_name]:
            name, argument = attribute.name, arguments.get(attribute.ref_attr_name)
            if argument is None:
                node.attribute.remove(attribute)
            else:
                attribute.CopyFrom(argument)
                attribute.name = name
