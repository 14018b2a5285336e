"""Rewrites of the graph that keep its results."""

from __future__ import annotations

from onnx_import.ir.core.graph import Graph
from onnx_import.ir.passes.cleanup import (
    channels,
    duplicates,
    identities,
    layout,
    weights,
)
from onnx_import.ir.passes.cleanup.dead_code import remove_dead_code
from onnx_import.ir.passes.cleanup.scopes import restore_scopes
from onnx_import.ir.passes.cleanup.unused_results import remove_unused_results
from onnx_import.ir.passes.fuse import (
    activations,
    attention,
    grids,
    integers,
    layers,
    norms,
    numbers,
    quantized,
)
from onnx_import.ir.passes.rewrite import Rewriter


def simplify(graph: Graph, *, fuse: bool) -> None:
    remove_dead_code(graph)
    remove_unused_results(graph)
    restore_scopes(graph)
    if not fuse:
        return
    rewriter = Rewriter(graph)
    rewriter.sweep(quantized.RULES, identities.RULES, weights.RULES, channels.RULES)
    rewriter.sweep(
        activations.RULES, norms.RULES, layers.RULES, attention.RULES, grids.RULES
    )
    # Last, since shortening and sharing would blur the spellings that fusion knows.
    rewriter.sweep(
        integers.RULES,
        numbers.RULES,
        layout.RULES,
        duplicates.rules(graph),
    )
    remove_dead_code(graph)
