from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.shared.strings import as_tensors
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
    unless,
)
from onnx_import.codegen.python.symbols import torch
from onnx_import.ir.analysis.signs import is_nonnegative
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.indexing import (
    GatherElements,
    GatherND,
    NonZero,
    ScatterElements,
    ScatterND,
    TopK,
    Trilu,
)

_REDUCTIONS = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}


def _positions(node: GatherElements | ScatterElements, ctx: Context) -> Expr:
    """The indices as gather and scatter take them: int64, and never negative."""
    index = ctx.tensor(node.indices)
    if node.indices.dtype is not DType.INT64:
        index = index.long()
    if is_nonnegative(node.indices):
        return index
    return ctx.helper("wrap_negative")(index, ctx.size(node.x, node.axis))


@implements(GatherElements)
def gather_elements(node: GatherElements, ctx: Context) -> Expr:
    (x,), restore = as_tensors(ctx, node.x)
    return restore(x.gather(node.axis, _positions(node, ctx)))


@implements(GatherND)
def gather_nd(node: GatherND, ctx: Context) -> Expr:
    (x,), restore = as_tensors(ctx, node.x)
    indices = ctx.tensor(node.indices)
    if node.batch_dims:
        return restore(
            ctx.helper("gather_batched")(x, indices, batch_dims=node.batch_dims)
        )
    return restore(x[indices.unbind(-1)])


@implements(ScatterElements)
def scatter_elements(node: ScatterElements, ctx: Context) -> Expr:
    (x, updates), restore = as_tensors(ctx, node.x, node.updates)
    arguments = node.axis, _positions(node, ctx), updates
    if node.reduction == "none":
        return restore(x.scatter(*arguments))
    if node.reduction == "add":
        return restore(x.scatter_add(*arguments))
    if node.reduction == "mean":
        return restore(ctx.helper("scatter_mean")(x, *arguments))
    return restore(x.scatter_reduce(*arguments, _REDUCTIONS[node.reduction]))


@implements(ScatterND)
def scatter_nd(node: ScatterND, ctx: Context) -> Expr:
    (x, updates), restore = as_tensors(ctx, node.x, node.updates)
    indices = ctx.tensor(node.indices)
    if node.reduction in ("none", "add") and node.indices.dim(-1) != 0:
        accumulate = unless(node.reduction == "add", False)
        return restore(x.index_put(indices.unbind(-1), updates, accumulate=accumulate))
    rows, index, source = ctx.unpack(
        ctx.helper("scatter_rows")(x, indices, updates), ["rows", "index", "source"]
    )
    if node.reduction == "none":
        result = rows.scatter(0, index, source)
    elif node.reduction == "mean":
        result = ctx.helper("scatter_mean")(rows, 0, index, source)
    else:
        result = rows.scatter_reduce(0, index, source, _REDUCTIONS[node.reduction])
    return restore(result.reshape_as(x))


@implements(NonZero)
def non_zero(node: NonZero, ctx: Context) -> Expr:
    (x,), _ = as_tensors(ctx, node.x)
    return (x if node.x.rank else torch.atleast_1d(x)).nonzero().T


@implements(Trilu)
def trilu(node: Trilu, ctx: Context) -> Expr:
    (x,), restore = as_tensors(ctx, node.x)
    diagonal = unless(ctx.int(node.diagonal) if node.diagonal else 0, 0)
    return restore((x.triu if node.upper else x.tril)(diagonal=diagonal))


@implements(TopK)
def top_k(node: TopK, ctx: Context) -> Sequence[Expr]:
    x, k = ctx.tensor(node.x), ctx.int(node.k)
    options = {"dim": unless(node.axis, -1), "largest": unless(node.largest, True)}
    if not ctx.wants(node.outputs[1]):
        return [x.topk(k, **options).values]
    return ctx.unpack(ctx.helper("stable_topk")(x, k, **options), ["values", "indices"])
