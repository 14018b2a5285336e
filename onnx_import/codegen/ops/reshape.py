from __future__ import annotations

import math

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.shared.strings import as_tensors
from onnx_import.codegen.ops.size_list import may_repeat, runtime_axes, shape_argument
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.annotations import INT, tuple_of
from onnx_import.codegen.python.expr import Expr, Name, binary, conditional
from onnx_import.codegen.python.symbols import math as math_module
from onnx_import.codegen.python.symbols import np, torch
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.shapes import length
from onnx_import.ir.core.sizes import Dim, Size
from onnx_import.ir.nodes.reshape import (
    ElementCount,
    Expand,
    Flatten,
    Reshape,
    Shape,
    Squeeze,
    Transpose,
    Unsqueeze,
)


@implements(Shape)
def shape(node: Shape, ctx: Context) -> Expr:
    sizes = ctx.tensor(node.x).shape
    if node.start or node.end is not None:
        sizes = sizes[node.start or None : node.end]
    return torch.tensor(sizes, **ctx.like(node.output))


@implements(ElementCount)
def element_count(node: ElementCount, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    count = x.size if node.x.dtype is DType.STRING else x.numel()
    return torch.full((), count, device=ctx.device)


@implements(Reshape)
def reshape(node: Reshape, ctx: Context) -> Expr:
    x, target = ctx.tensor(node.x), node.shape.dims
    if target is None:
        if node.zero_copies:
            return ctx.helper("reshape_copying_zeros")(
                x, shape_argument(node.shape, ctx)
            )
        return x.reshape(shape_argument(node.shape, ctx))
    if node.x.dtype is not DType.STRING and (relative := _regroup(x, target, node)):
        return relative
    sizes = [
        binary(ctx.dim(dim), "or", x.shape[axis])
        if isinstance(dim, Size) and node.may_copy(axis, dim)
        else ctx.dim(dim)
        for axis, dim in enumerate(target)
    ]
    return x.reshape(*sizes) if sizes else x.reshape(())


def _regroup(x: Expr, target: list[Dim], node: Reshape) -> Expr | None:
    """`flatten` or `unflatten`, where they spare the code its dynamic sizes."""
    old, new = node.x.shape or (), node.output.shape or ()
    if not node.may_regroup:
        return None
    short, long = sorted((old, new), key=len)
    extra = len(long) - len(short)
    for axis in reversed(range(len(short))):
        group = long[axis : axis + extra + 1]
        if short[:axis] != long[:axis] or short[axis + 1 :] != long[axis + extra + 1 :]:
            continue
        is_last = axis == len(short) - 1
        if short is new and (target[axis] == -1 or math.prod(group) == new[axis]):
            return x.flatten(axis) if is_last else x.flatten(axis, axis + extra)
        sizes = target[axis : axis + extra + 1]
        # An empty tensor can take a shape that is no regrouping.
        may_fit = (
            -1 in sizes
            or isinstance(short[axis], Size)
            or math.prod(group) == short[axis]
        )
        if short is old and may_fit and all(isinstance(dim, int) for dim in sizes):
            return x.unflatten(-1 if is_last else axis, tuple(sizes))
    return None


@implements(Flatten)
def flatten(node: Flatten, ctx: Context) -> Expr:
    x, rank, axis = ctx.tensor(node.x), node.x.rank, node.axis
    if rank is None or node.x.dtype is DType.STRING:
        return x.reshape(
            math_module.prod(x.shape[:axis]), math_module.prod(x.shape[axis:])
        )
    axis = axis + rank if axis < 0 else axis
    if axis in (0, rank):
        return x.flatten()[None] if axis == 0 else x.flatten()[:, None]
    rows = x if axis == 1 else x.flatten(0, axis - 1)
    return rows if axis == rank - 1 and axis > 1 else rows.flatten(1)


@implements(Squeeze)
def squeeze(node: Squeeze, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    if node.axes is None:
        return x.squeeze()
    if (axes := node.axes.ints) is None:
        if length(node.axes) == 1:
            return x.squeeze(ctx.int(node.axes))
        dims = runtime_axes(node.axes, node.x, ctx)
        if length(node.axes) is None:  # no axes stand for all
            dims = ctx.let(dims, "axes", tuple_of(INT))
            return conditional(dims, x.squeeze(dims), x.squeeze())
        return x.squeeze(dims)
    if may_repeat(axes, node.x):
        return x.squeeze(ctx.helper("distinct_axes")(x, tuple(axes)))
    return x.squeeze(axes[0] if len(axes) == 1 else tuple(axes))


@implements(Unsqueeze)
def unsqueeze(node: Unsqueeze, ctx: Context) -> Expr:
    x, axes = ctx.tensor(node.x), node.axes.ints
    if node.x.dtype is DType.STRING:
        return np.expand_dims(x, ctx.ints(node.axes))
    if axes is not None and len(axes) == 1:
        return x.unsqueeze(axes[0])
    if axes is None or node.x.rank is None:
        return ctx.helper("unsqueeze_axes")(x, ctx.ints(node.axes))
    added = {node.x.axis(axis, len(axes)) for axis in axes}
    index = (
        None if axis in added else slice(None)
        for axis in range(max(added, default=-1) + 1)
    )
    return x[tuple(index)]


@implements(Transpose)
def transpose(node: Transpose, ctx: Context) -> Expr:
    x, perm = ctx.tensor(node.x), node.perm
    if node.x.dtype is DType.STRING:
        return x.T if perm is None else x.transpose(perm)
    if perm is None:
        return x.permute(Name("list")(Name("range")(x.ndim))[::-1])
    moved = [axis for axis, source in enumerate(perm) if axis != source]
    if len(perm) == 2 == len(moved):
        return x.T
    return x.transpose(*moved) if len(moved) == 2 else x.permute(*(perm or [()]))


@implements(Expand)
def expand(node: Expand, ctx: Context) -> Expr:
    (x,), restore = as_tensors(ctx, node.x)
    old, target = node.x.shape, node.shape.dims
    if old is not None and target is not None:
        extra = len(target) - len(old)
        pairs = list(zip((None,) * extra + old, [1] * -extra + target))
        sizes = [_expanded(have, want) for have, want in pairs]
        if None not in sizes:
            return restore(
                x.expand(*(ctx.dim(dim) for dim in sizes if dim is not None))
            )
    if target == [1]:
        return restore(torch.atleast_1d(x))
    shape = shape_argument(node.shape, ctx)
    return restore(
        x.expand(shape if old == () else torch.broadcast_shapes(x.shape, shape))
    )


def _expanded(have: Dim | None, want: Dim) -> Dim | None:
    """The argument of `expand`, or None if only the run can tell which size wins."""
    if have is None:
        return want
    if want in (1, have) or (isinstance(have, int) and have != 1):
        return -1
    return want if have == 1 or isinstance(want, int) else None
