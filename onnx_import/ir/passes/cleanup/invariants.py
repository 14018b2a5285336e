"""Compute before a loop the products that are the same at every step.

An attention decoder, for one, projects all of its encoder's results anew for each token.
"""

from __future__ import annotations

from onnx_import.ir.core.graph import Graph, Node
from onnx_import.ir.nodes.control import Loop
from onnx_import.ir.nodes.matmul import Linear


def hoist_invariant_products(graph: Graph) -> None:
    nodes: list[Node] = []
    for node in graph.nodes:
        for subgraph in node.subgraphs:
            hoist_invariant_products(subgraph)
        if isinstance(node, Loop) and node.has_step:  # else the operands need not fit
            nodes += _take_invariants(node)
        nodes.append(node)
    graph.nodes = nodes


def _take_invariants(loop: Loop) -> list[Node]:
    changing, taken, kept = set(loop.body.inputs), list[Node](), list[Node]()
    for node in loop.body.nodes:
        # One in a module of its own would tear that module's call apart.
        is_movable = type(node) is Linear and node.origin.scope == loop.origin.scope
        if is_movable and all(
            x.sizes is None and x not in changing for x in node.inputs
        ):
            taken.append(node)
        else:
            kept.append(node)
            changing.update(node.outputs)
    loop.body.nodes = kept
    return taken
