"""Drop the results of branches and loops that nothing reads."""

from __future__ import annotations

from collections.abc import Callable
from itertools import compress

from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.core.sizes import symbols
from onnx_import.ir.nodes.control import If, Repetition
from onnx_import.ir.passes.cleanup.dead_code import remove_dead_code

MAX_ROUNDS = 8  # each may leave more unread; what stays costs only a spare line


def remove_unused_results(graph: Graph) -> None:
    """For a graph without dead code."""
    if not any(node.subgraphs for node in graph.nodes):
        return
    for _ in range(MAX_ROUNDS):
        if not _prune(graph, _usage(graph)):
            break
        remove_dead_code(graph)


def _usage(graph: Graph) -> Callable[[Value], bool]:
    readers = graph.readers()
    sizes = set(
        symbols(d for v in readers if v.sizes is not None for d in v.sizes.flat)
    )
    return lambda value: (
        value in readers or any(size.atom in sizes for _, size in value.dynamic_sizes())
    )


def _prune(graph: Graph, is_used: Callable[[Value], bool]) -> bool:
    changed = False
    for index, node in enumerate(graph.nodes):
        for subgraph in node.subgraphs:
            changed |= _prune(subgraph, is_used)
        if not isinstance(node, If | Repetition):
            continue
        kept = [is_used(output) for output in node.outputs]
        if isinstance(node, Repetition):
            for k, state in enumerate(node.body.inputs[: len(node.initial)]):
                kept[k] |= is_used(state)
        if not all(kept):
            smaller: Node = node.keeping(kept)
            outputs = list(compress(node.outputs, kept))
            graph.nodes[index], changed = smaller.attach(node.origin, outputs), True
    return changed
