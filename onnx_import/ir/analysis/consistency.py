"""What every pass may take for granted, and must leave true."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.core.sizes import Symbol, symbols
from onnx_import.ir.core.types import TensorType, Type
from onnx_import.ir.nodes.control import Loop


class BrokenGraph(Exception):
    pass


class GraphCheck:
    def __init__(self) -> None:
        self._typed: set[Node] = set()  # nodes never change, so one look is enough

    def verify(self, graph: Graph) -> None:
        self._verify(graph, set())

    def _verify(self, graph: Graph, defined: set[Value | Symbol]) -> None:
        _define(graph.inputs, defined)
        for node in graph.nodes:
            _require(node.inputs, defined, str(node.origin))
            counters = {node.counter} if isinstance(node, Loop) else set()
            for subgraph in node.subgraphs:
                self._verify(subgraph, defined | counters)
            for output in node.outputs:
                if output.producer is not node:
                    raise BrokenGraph(
                        f"{node.origin} is not the producer of {output!r}"
                    )
            _define(node.outputs, defined)
            if node not in self._typed:
                _verify_types(node)
                self._typed.add(node)
        _require(graph.outputs, defined, "the graph's output")


def _define(values: Iterable[Value], defined: set[Value | Symbol]) -> None:
    for value in values:
        if value.data is None and value.sizes is None and value in defined:
            raise BrokenGraph(f"{value!r} is defined twice")
        defined.add(value)
        defined.update(symbols(size for _, size in value.dynamic_sizes()))


def _require(values: Iterable[Value], defined: set[Value | Symbol], by: str) -> None:
    for value in values:
        if value.sizes is not None:
            if not defined.issuperset(symbols(value.sizes.flat)):
                raise BrokenGraph(f"{by} needs a size that no earlier tensor has")
        elif value.data is None and value not in defined:
            raise BrokenGraph(f"{by} reads {value!r}, which nothing before it defines")


def _verify_types(node: Node) -> None:
    try:
        types = node.infer()
    except InvalidModelError:
        return  # sizes need not fit in a branch that never runs
    if types is None:
        return
    for output, own in zip(
        node.outputs, types if isinstance(types, Sequence) else [types]
    ):
        if _contradict(output.type, own):
            raise BrokenGraph(
                f"{node.origin} gives {own}, but its output is {output!r}"
            )


def _contradict(a: Type, b: Type) -> bool:
    if not (isinstance(a, TensorType) and isinstance(b, TensorType)):
        return type(a) is not type(b)
    if a.dtype is not b.dtype:
        return True
    if a.shape is None or b.shape is None:
        return False
    return len(a.shape) != len(b.shape) or any(
        isinstance(x, int) and isinstance(y, int) and x != y
        for x, y in zip(a.shape, b.shape)
    )
