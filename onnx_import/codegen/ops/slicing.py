from __future__ import annotations

from typing import Any

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.shared.strings import as_tensors
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, Name, unless
from onnx_import.codegen.python.symbols import F, nn, np, torch
from onnx_import.ir.analysis.roles import is_weight
from onnx_import.ir.analysis.signs import is_embedding_lookup
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.slicing import Concat, Cut, Gather, Slice


@implements(Concat)
def concat(node: Concat, ctx: Context) -> Expr:
    parts = [ctx.tensor(part) for part in node.parts]
    if node.output.dtype is DType.STRING:
        return np.concatenate(parts, axis=unless(node.axis, 0))
    return torch.cat(parts, dim=unless(node.axis, 0))


def index_axes(x: Expr, rank: int | None, items: dict[int, Any]) -> Expr:
    """Index some axes of `x`. Where the rank is unknown, they must be of one sign."""
    first, last = min(items), max(items)
    if first < 0 or (rank is not None and first >= 2 and rank - first <= last):
        stop = rank if first >= 0 and rank is not None else 0
        return x[(..., *(items.get(axis, slice(None)) for axis in range(first, stop)))]
    return x[tuple(items.get(axis, slice(None)) for axis in range(last + 1))]


@implements(Slice)
def slice_tensor(node: Slice, ctx: Context) -> Expr:
    cuts = node.cuts()
    if cuts is not None and all(cut.step > 0 for cut in cuts):  # numpy does these alike
        return _apply_cuts(ctx.tensor(node.x), node.x.rank, cuts, ctx)
    (x,), restore = as_tensors(ctx, node.x)
    if cuts is None:
        return restore(_slice_by_tensors(x, node, ctx))
    return restore(_apply_cuts(x, node.x.rank, cuts, ctx))


def _apply_cuts(x: Expr, rank: int | None, cuts: list[Cut], ctx: Context) -> Expr:
    def bounds(cut: Cut) -> tuple[Any, Any]:
        start, stop = (None if d is None else ctx.dim(d) for d in (cut.start, cut.stop))
        return start, stop

    forward = {
        cut.axis: slice(*bounds(cut), None if cut.step == 1 else cut.step)
        for cut in cuts
        if cut.step > 0
    }
    for is_negative in (False, True):
        if items := {a: item for a, item in forward.items() if (a < 0) == is_negative}:
            x = index_axes(x, rank, items)
    for cut in cuts:
        if cut.axis in forward:
            continue
        if cut[1:] == (None, None, -1):
            x = x.flip(cut.axis)
        else:
            x = ctx.helper("slice_backwards")(x, cut.axis, *bounds(cut), cut.step)
    return x


def _slice_by_tensors(x: Expr, node: Slice, ctx: Context) -> Expr:
    axes = node.fixed_axes()
    steps = node.fixed_steps(len(axes or ()))
    if axes and steps and min(steps) > 0 and (node.x.rank or min(axes) >= 0):
        starts, ends = ctx.int_list(node.starts), ctx.int_list(node.ends)
        if starts and ends:
            items = {
                node.x.axis(axis): slice(start, end, None if step == 1 else step)
                for axis, start, end, step in zip(
                    axes, starts, ends, steps, strict=True
                )
            }
            return index_axes(x, node.x.rank, items)
    return ctx.helper("slice_axes")(
        x,
        ctx.ints(node.starts),
        ctx.ints(node.ends),
        axes=node.axes and ctx.ints(node.axes),
        steps=node.steps and ctx.ints(node.steps),
    )


@implements(Gather)
def gather(node: Gather, ctx: Context) -> Expr:
    table, indices, axis = node.x, node.indices, node.x.axis(node.axis)
    if table.dtype is DType.STRING:
        taken = np.take(ctx.tensor(table), ctx.tensor(indices).cpu().numpy(), axis=axis)
        return np.asarray(taken, dtype=Name("object"))
    if is_embedding_lookup(node) and is_weight(table):
        layer = ctx.layer(nn.Embedding(*table.shape or ()), weight=table)
        ids = ctx.tensor(indices)
        return layer(ids) if layer else F.embedding(ids, ctx.tensor(table))
    x = ctx.tensor(table)
    if indices.rank == 0 and indices.dims is None:  # torch would read it on the host
        index = ctx.tensor(indices).unsqueeze(0)
        return index_axes(x, table.rank, {axis: index}).squeeze(axis)
    return index_axes(x, table.rank, {axis: _index(indices, node, ctx)})


def _index(indices: Value, node: Gather, ctx: Context) -> Any:
    if indices.rank == 0 and indices.dims is not None:
        return ctx.int(indices)
    fixed = indices.ints if indices.rank == 1 else None
    if (
        fixed
        and fixed == list(range(fixed[0], fixed[0] + len(fixed)))
        and not fixed[0] < 0 <= fixed[-1]
    ):
        return slice(fixed[0] or None, fixed[-1] + 1 or None)
    return ctx.tensor(indices)
