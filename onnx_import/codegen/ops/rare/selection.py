from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.shared.strings import as_tensors
from onnx_import.codegen.ops.slicing import index_axes
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
    unless,
)
from onnx_import.codegen.python.symbols import torch
from onnx_import.ir.nodes.rare.selection import (
    CacheUpdate,
    Compress,
    Eye,
    IsInf,
    OneHot,
    ReverseSequence,
    Unique,
)


@implements(OneHot)
def one_hot(node: OneHot, ctx: Context) -> Expr:
    indices, depth = ctx.tensor(node.indices), ctx.int(node.depth)
    hot = ctx.helper("one_hot")(indices, depth, dim=unless(node.axis, -1))
    if node.values.known is not None and node.values.known.tolist() == [0, 1]:
        return hot.to(ctx.dtype(node.output))
    (values,), restore = as_tensors(ctx, node.values)
    return restore(values[hot.long()])


@implements(Compress)
def compress(node: Compress, ctx: Context) -> Expr:
    (x,), restore = as_tensors(ctx, node.x)
    index = ctx.tensor(node.condition)
    if node.condition.dim(0) != node.x.dim(node.axis):
        index = index[: ctx.size(node.x, node.axis)].nonzero()[:, 0]
    return restore(index_axes(x, node.x.rank, {node.axis: index}))


@implements(Unique)
def unique(node: Unique, ctx: Context) -> Sequence[Expr]:
    (x,), restore = as_tensors(ctx, node.x)
    found = ctx.helper("unique_slices")(
        x, dim=node.axis, sort=unless(node.sorted, True)
    )
    slices, *others = ctx.unpack(found, ["values", "first", "inverse", "counts"])
    return [restore(slices), *others]


@implements(Eye)
def eye(node: Eye, ctx: Context) -> Expr:
    shape, diagonal = ctx.int_list(node.shape) or [], node.diagonal
    if diagonal == 0:
        return torch.eye(*shape, **ctx.like(node.output))
    band = torch.ones(*shape, device=ctx.device).triu(diagonal).tril(diagonal)
    return band.to(ctx.dtype(node.output))


@implements(ReverseSequence)
def reverse_sequence(node: ReverseSequence, ctx: Context) -> Expr:
    (x,), restore = as_tensors(ctx, node.x)
    reverse, lengths = ctx.helper("reverse_prefixes"), ctx.tensor(node.lengths)
    if node.batch_first:
        return restore(reverse(x, lengths))
    return restore(reverse(x.transpose(0, 1), lengths).transpose(0, 1))


@implements(CacheUpdate)
def cache_update(node: CacheUpdate, ctx: Context) -> Expr:
    (cache, update), restore = as_tensors(ctx, node.cache, node.update)
    if node.starts is None:
        end = ctx.size(node.update, node.axis)
        return restore(cache.slice_scatter(update, dim=node.axis, end=end))
    written = ctx.helper("write_steps")(
        cache,
        update,
        ctx.tensor(node.starts),
        dim=node.axis,
        circular=unless(node.circular, False),
    )
    return restore(written)


@implements(IsInf)
def is_inf(node: IsInf, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    if node.positive:
        return x.isinf() if node.negative else x.isposinf()
    return x.isneginf() if node.negative else torch.zeros_like(x, dtype=torch.bool)
