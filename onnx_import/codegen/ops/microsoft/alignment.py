from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.alignment import CheapestPath, SlidingWindows


@implements(SlidingWindows)
def sliding_windows(node: SlidingWindows, ctx: Context) -> Expr:
    return ctx.tensor(node.x).unfold(node.axis, node.size, node.step)


@implements(CheapestPath)
def cheapest_path(node: CheapestPath, ctx: Context) -> Expr:
    return ctx.helper("dynamic_time_warping")(ctx.tensor(node.costs))
