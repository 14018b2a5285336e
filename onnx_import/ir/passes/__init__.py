"""Rewrites of the graph that keep its results."""

from __future__ import annotations

from onnx_import.ir.graph import Graph
from onnx_import.ir.passes.dead_code import remove_dead_code


def simplify(graph: Graph, *, fuse: bool) -> None:
    remove_dead_code(graph)
