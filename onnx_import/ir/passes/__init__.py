"""Rewrites of the graph that keep its results."""

from __future__ import annotations

from onnx_import.ir.core.graph import Graph
from onnx_import.ir.passes.cleanup import (
    channels,
    duplicates,
    identities,
    layout,
    leftovers,
    moves,
    weights,
)
from onnx_import.ir.passes.cleanup.dead_code import remove_dead_code
from onnx_import.ir.passes.cleanup.invariants import hoist_invariant_products
from onnx_import.ir.passes.cleanup.scopes import restore_scopes
from onnx_import.ir.passes.cleanup.unused_results import remove_unused_results
from onnx_import.ir.passes.dequantize import codes_as_floats, layers_as_floats
from onnx_import.ir.passes.fuse import (
    activations,
    attention,
    cells,
    grids,
    idle_masking,
    images,
    integers,
    layers,
    logic,
    norms,
    numbers,
    products,
    quantized,
)
from onnx_import.ir.passes.pipeline import Pass, Sweep, run_passes

TIDYING: tuple[Pass, ...] = (
    remove_dead_code,
    # After dead code, whose reads would count as uses.
    remove_unused_results,
    # Before any rule, since rules keep within a scope.
    restore_scopes,
)
DEQUANTIZING: tuple[Pass, ...] = (
    # First, so that each quantized layer is one node.
    Sweep("quantized layers", [quantized.RULES]),
    Sweep("dequantize", [layers_as_floats.RULES, codes_as_floats.RULES]),
    remove_dead_code,
)
FUSION: tuple[Pass, ...] = (
    # First, since these nodes hide formulas from the patterns. Quantized layers come
    # before the rules that would rearrange their weights.
    Sweep(
        "identities", [quantized.RULES, identities.RULES, weights.RULES, channels.RULES]
    ),
    # Norms before layers, which give the new norm its weights. Moves last, since the
    # others match the chains that it would shorten.
    Sweep(
        "formulas",
        [
            *(
                activations.RULES,
                norms.RULES,
                products.RULES,
                layers.RULES,
                images.RULES,
            ),
            *(attention.RULES, cells.RULES, grids.RULES, moves.RULES),
        ],
    ),
    # After the formulas, since shortening and sharing blur the spellings that they know.
    Sweep(
        "chains",
        [
            integers.RULES,
            logic.RULES,
            numbers.RULES,
            layout.RULES,
            leftovers.RULES,
            idle_masking.RULES,
            duplicates.RULES,
        ],
    ),
    # After the sweeps, which leave the nodes that they replace.
    remove_dead_code,
    # Last, since a rule does not see what was computed outside of its loop.
    hoist_invariant_products,
)


def simplify(graph: Graph, *, fuse: bool, dequantize: bool = False) -> None:
    # Dequantizing comes before fusion, which then treats the floats as in any model.
    passes = TIDYING + DEQUANTIZING if dequantize else TIDYING
    run_passes(graph, passes + FUSION if fuse else passes)
