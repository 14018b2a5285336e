"""The protocol by which a node becomes code."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from onnx_import.codegen.context import Context
from onnx_import.codegen.python.expr import Expr
from onnx_import.errors import (
    OnnxImportError,
    UnsupportedError,
    reporting_bugs,
)
from onnx_import.ir.core.graph import Graph, Node

N_contra = TypeVar("N_contra", bound=Node, contravariant=True)
Emitter = TypeVar("Emitter", bound="NodeCodegen[Any]")


class NodeCodegen(Protocol[N_contra]):
    def __call__(self, node: N_contra, ctx: Context, /) -> Expr | Sequence[Expr | None]:
        """The node's first output, or one expression per output.

        An output that nothing reads (see `Context.wants`) may be None or left off.
        """


_MIRRORS = {
    "onnx_import.ir.nodes.": "onnx_import.codegen.ops.",
    "onnx_import.codegen.lower.nodes": "onnx_import.codegen.ops.lowered",
}
_emitters: dict[type[Node], NodeCodegen[Any]] = {}


def implements(node_type: type[Node]) -> Callable[[Emitter], Emitter]:
    def register(emitter: Emitter) -> Emitter:
        _emitters[node_type] = emitter
        return emitter

    return register


def emitter_for(node_type: type[Node]) -> NodeCodegen[Any]:
    """Emitters are imported on first use, from the module that mirrors their node's."""
    family = node_type.__module__
    for nodes, emitters in _MIRRORS.items():
        if node_type not in _emitters and family.startswith(nodes):
            importlib.import_module(emitters + family.removeprefix(nodes))
    if node_type not in _emitters:
        raise UnsupportedError(f"no emitter implements {node_type.__name__}")
    return _emitters[node_type]


def emit_nodes(graph: Graph, ctx: Context) -> None:
    """Emit a graph whose inputs are bound."""
    outer = ctx.node
    for node in graph.nodes:
        ctx.node = node
        try:
            emitter = emitter_for(type(node))
            with reporting_bugs("the emitter", emitter):
                _bind(node, emitter(node, ctx), ctx)
        except OnnxImportError as error:
            raise error.at(node.origin.op_type, str(node.origin)) from error.__cause__
    ctx.node = outer


def _bind(node: Node, results: Expr | Sequence[Expr | None], ctx: Context) -> None:
    exprs = [results] if isinstance(results, Expr) else results
    for output, expr in zip(node.outputs, exprs):
        if expr is not None:
            ctx.bind(output, expr)
