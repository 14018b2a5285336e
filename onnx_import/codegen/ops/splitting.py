from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.shared.strings import as_tensors
from onnx_import.codegen.ops.size_list import shape_arguments
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
    unless,
)
from onnx_import.ir.nodes.splitting import Split, Tile


@implements(Split)
def split(node: Split, ctx: Context) -> list[Expr]:
    (x,), restore = as_tensors(ctx, node.x)
    lengths, dim = node.part_lengths(), unless(node.axis, 0)
    is_fixed = all(isinstance(part, int) for part in lengths)
    are_equal = len(set(lengths)) == 1 and lengths[0] is not None
    if node.lengths and not (is_fixed and are_equal):
        parts = x.split(ctx.ints(node.lengths), dim=dim)
    elif are_equal or node.is_even:
        parts = x.chunk(node.count, dim=dim)
    elif is_fixed:
        parts = x.split(tuple(lengths), dim=dim)
    elif node.count == 2:
        parts = x.tensor_split(2, dim=dim)
    else:
        parts = ctx.helper("split_into")(x, node.count, dim=dim)
    return [restore(part) for part in ctx.unpack(parts, node.count)]


@implements(Tile)
def tile(node: Tile, ctx: Context) -> Expr:
    (x,), restore = as_tensors(ctx, node.x)
    return restore(x.repeat(*shape_arguments(node.repeats, ctx)))
