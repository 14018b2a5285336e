"""Rewrites for PyTorch's sake: its layers, its memory formats and its kernels."""

from __future__ import annotations

from onnx_import.codegen.lower import memory, spectrum
from onnx_import.codegen.lower.recurrent_layers import use_recurrent_layers
from onnx_import.codegen.lower.recurrent_stacks import restore_recurrent_modules
from onnx_import.codegen.lower.widen import widen
from onnx_import.ir.core.graph import Graph
from onnx_import.ir.passes.cleanup import layout
from onnx_import.ir.passes.cleanup.dead_code import remove_dead_code
from onnx_import.ir.passes.rewrite import Rewriter


def lower(graph: Graph, *, fuse: bool) -> None:
    use_recurrent_layers(graph)
    if fuse:
        Rewriter(graph).sweep(spectrum.RULES, memory.RULES)
    remove_dead_code(graph)
    if fuse:
        if restore_recurrent_modules(graph):
            Rewriter(graph).sweep(layout.RULES)
            remove_dead_code(graph)
        memory.choose_layouts(graph)
    widen(graph)
