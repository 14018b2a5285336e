"""Rewrites of the graph that keep its results."""

from __future__ import annotations

from onnx_import.ir.graph import Graph
from onnx_import.ir.passes import layers
from onnx_import.ir.passes.dead_code import remove_dead_code
from onnx_import.ir.passes.rewrite import Rewriter


def simplify(graph: Graph, *, fuse: bool) -> None:
    remove_dead_code(graph)
    if fuse:
        Rewriter(graph, layers.RULES).sweep(graph)
        remove_dead_code(graph)
