"""Python functions that stay functions in the traced model."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

import onnx

from onnx_import.codegen.python.namespace import identifier, numbered
from onnx_import.ir.load.protos import nested_graphs, reads
from onnx_import.ops._recorder import LOCAL, TENSORS, Recorder, active
from onnx_import.ops._structure import leaves, refilled

P = ParamSpec("P")
R = TypeVar("R")


def function(body: Callable[P, R]) -> Callable[P, R]:
    """Keep a function as an ONNX local function when tracing, instead of expanding it.

    What it captures becomes further inputs, so calls with other weights share it.
    """

    @functools.wraps(body)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        recorder = active.get()
        if recorder is None:
            return body(*args, **kwargs)
        return _record(recorder, body, (args, kwargs))

    return call


def _record(recorder: Recorder, body: Callable[..., Any], arguments: Any) -> Any:
    operands = [recorder.lift(x) for _, x in leaves(arguments, TENSORS)]
    with recorder.nested():
        inputs = [recorder.input(x.value.type) for x in operands]
        args, kwargs = refilled(arguments, TENSORS, inputs)
        result = body(*args, **kwargs)
        results = [x for _, x in leaves(result, TENSORS)]
        if not results:
            return result
        graph = recorder.graph("body", results)
    outer = reads(onnx.helper.make_node("", [], [], body=graph))
    captured = [name for name in _mentions(graph) if name in outer]
    name = _define(recorder, identifier(body.__name__), graph, captured)
    node = recorder.node(name, LOCAL, operands, len(results))
    node.input.extend(captured)
    return refilled(result, TENSORS, recorder.append(node))


def _mentions(graph: onnx.GraphProto) -> Iterable[str]:
    """Every value's name, in an order that does not depend on the names."""
    names = []
    for each in nested_graphs(graph):
        names += [info.name for info in each.input]
        names += [name for node in each.node for name in (*node.input, *node.output)]
    return dict.fromkeys(filter(None, names))


def _define(
    recorder: Recorder, stem: str, graph: onnx.GraphProto, captured: list[str]
) -> str:
    """The name of a function with this body. Other bodies of one name are numbered."""
    new = {"": ""} | {name: f"v{i}" for i, name in enumerate(_mentions(graph))}
    for each in nested_graphs(graph):
        for info in (*each.input, *each.output):
            info.name = new[info.name]
        for node in each.node:
            node.ClearField("name")
            for names in (node.input, node.output):
                names[:] = [new[name] for name in names]
    proto = onnx.FunctionProto(
        name=stem,
        domain=LOCAL,
        input=[info.name for info in graph.input] + [new[name] for name in captured],
        output=[info.name for info in graph.output],
        node=graph.node,
    )
    numbers = itertools.count(2)
    while recorder.functions.setdefault((LOCAL, proto.name, ""), proto) != proto:
        proto.name = numbered(stem, next(numbers))
    return proto.name
