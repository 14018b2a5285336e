"""Rewrites for PyTorch's sake: its layers, its memory formats and its kernels."""

from __future__ import annotations

from onnx_import.codegen.lower import in_place, memory, spectrum
from onnx_import.codegen.lower.recurrent_layers import use_recurrent_layers
from onnx_import.codegen.lower.recurrent_stacks import restore_recurrent_modules
from onnx_import.codegen.lower.tied import read_rows_from_heads, store_tables_by_row
from onnx_import.codegen.lower.widen import widen
from onnx_import.ir.core.graph import Graph
from onnx_import.ir.passes.cleanup import layout, moves
from onnx_import.ir.passes.cleanup.dead_code import remove_dead_code
from onnx_import.ir.passes.pipeline import Pass, Sweep, run_passes
from onnx_import.ir.passes.rewrite import Rewriter


def stack_recurrent_layers(graph: Graph) -> None:
    if restore_recurrent_modules(graph):
        Rewriter(graph).sweep(
            layout.RULES, moves.RULES
        )  # joins the states that were cut apart
        remove_dead_code(graph)


# Only with fusion.
TUNING: tuple[Pass, ...] = (
    Sweep("kernels", [spectrum.RULES, in_place.RULES]),
    store_tables_by_row,
    # Before the passes that count the readers of a value.
    remove_dead_code,
    stack_recurrent_layers,
    # After every rule, since rules do not know the nodes that these make.
    in_place.activate_in_place,
    in_place.add_residuals_in_place,
    memory.choose_layouts,
)


def lower(graph: Graph, *, fuse: bool) -> None:
    passes = (
        # First, since it leaves dead the nodes that reordered the gates.
        use_recurrent_layers,
        remove_dead_code,
        *(TUNING if fuse else ()),
        read_rows_from_heads,
        # Last, so that no rule takes its casts away, and no new node escapes it.
        widen,
    )
    run_passes(graph, passes)
