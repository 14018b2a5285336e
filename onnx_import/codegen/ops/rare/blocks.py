from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.shared.windows import compact
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.codegen.python.symbols import F
from onnx_import.ir.nodes.rare.blocks import (
    Col2Im,
    DepthToSpace,
    MaxUnpool,
    SpaceToDepth,
)


def _shuffle_channels(x: Expr, rows: int, columns: int) -> Expr:
    return x.unflatten(1, (rows, columns)).transpose(1, 2).flatten(1, 2)


@implements(DepthToSpace)
def depth_to_space(node: DepthToSpace, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    if node.depth_first and node.output.dim(1) != 1:
        x = _shuffle_channels(x, node.block**2, -1)
    return F.pixel_shuffle(x, node.block)


@implements(SpaceToDepth)
def space_to_depth(node: SpaceToDepth, ctx: Context) -> Expr:
    y = F.pixel_unshuffle(ctx.tensor(node.x), node.block)
    if node.depth_first and node.x.dim(1) != 1:
        return _shuffle_channels(y, -1, node.block**2)
    return y


@implements(Col2Im)
def col2im(node: Col2Im, ctx: Context) -> Expr:
    x, window = ctx.tensor(node.x), node.window
    sizes = {
        "output_size": ctx.ints(node.image_shape),
        "kernel_size": ctx.ints(node.block_shape),
    }
    if window.rank == 2 and window.is_symmetric and node.x.dtype.is_trainable:
        return F.fold(
            x,
            **sizes,
            dilation=unless(compact(window.dilations), 1),
            padding=unless(compact(window.before), 0),
            stride=unless(compact(window.strides), 1),
        )
    return ctx.helper("fold_columns")(
        x,
        **sizes,
        dilation=window.dilations,
        padding=tuple(zip(window.before, window.after)),
        stride=window.strides,
    )


@implements(MaxUnpool)
def max_unpool(node: MaxUnpool, ctx: Context) -> Expr:
    x, indices = ctx.tensor(node.x), ctx.tensor(node.indices)
    return ctx.helper("max_unpool")(x, indices, ctx.ints(node.shape))
