from __future__ import annotations

import math

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.arithmetic import SYMBOLS
from onnx_import.codegen.ops.slicing import index_axes
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, Literal, Name, binary, unless
from onnx_import.codegen.python.statements import Assign
from onnx_import.codegen.python.symbols import F, torch
from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.fused import (
    ChannelShuffle,
    DotProductAttention,
    MaskedAssignment,
    MaskedSelection,
    Roll,
    SliceAssignment,
    Stack,
    Term,
    WithNumber,
)
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.packed import PackedLinear
from onnx_import.ir.nodes.splitting import Split


@implements(DotProductAttention)
def dot_product_attention(node: DotProductAttention, ctx: Context) -> Expr:
    operands = []
    for name in ("query", "key", "value", "mask"):
        if (operand := getattr(node, name)) is not None:
            ctx.suggest(operand, name)
            operands.append(ctx.tensor(operand))
    parts = [_part_behind(value) for value in (node.query, node.key, node.value)]
    if len({*parts} - {None}) == 3:
        for part, name in zip(parts, "qkv"):
            ctx.suggest(part, name)
    return F.scaled_dot_product_attention(
        *operands,
        is_causal=unless(node.causal, False),
        scale=None if _has_default_scale(node) else node.scale,
        enable_gqa=unless(node.grouped, False),
    )


def _part_behind(value: Value, reach: int = 7) -> Value | None:
    """The third of a joint projection that `value` was made from."""
    node = value.producer
    if isinstance(node, Split) and node.count == 3:
        return value
    if node is None or not reach or isinstance(node, Linear | PackedLinear):
        return None
    found = (_part_behind(operand, reach - 1) for operand in node.inputs[:2])
    return next((part for part in found if part), None)


def _has_default_scale(node: DotProductAttention) -> bool:
    if node.scale is None:
        return True
    size = node.query.shape[-1] if node.query.shape else None
    return isinstance(size, int) and math.isclose(
        node.scale * math.sqrt(size), 1, rel_tol=3e-7
    )


@implements(Roll)
def roll(node: Roll, ctx: Context) -> Expr:
    shifts, axes = node.shifts, node.axes
    if len(axes) == 1:
        return ctx.tensor(node.x).roll(shifts[0], dims=axes[0])
    return ctx.tensor(node.x).roll(shifts, dims=axes)


@implements(ChannelShuffle)
def channel_shuffle(node: ChannelShuffle, ctx: Context) -> Expr:
    return F.channel_shuffle(ctx.tensor(node.x), groups=node.groups)


@implements(Stack)
def stack(node: Stack, ctx: Context) -> Expr:
    parts = [ctx.tensor(part) for part in node.parts]
    return torch.stack(parts, dim=unless(node.axis, 0))


@implements(SliceAssignment)
def slice_assignment(node: SliceAssignment, ctx: Context) -> Expr:
    items: dict[int, object] = {}
    for axis, start, stop, step in zip(node.axes, node.starts, node.stops, node.steps):
        first, last = start and ctx.int(start), stop and ctx.int(stop)
        items[axis] = slice(first, last, None if step == 1 else step) if step else first
    updates = ctx.operand(node.updates, beside=node.x)
    copy = ctx.let(ctx.tensor(node.x).clone())
    ctx.emit(Assign(index_axes(copy, node.x.rank, items), updates))
    return copy


@implements(MaskedSelection)
def masked_selection(node: MaskedSelection, ctx: Context) -> Expr:
    ctx.suggest(node.mask, "mask")
    return ctx.tensor(node.x)[ctx.tensor(node.mask)]


@implements(MaskedAssignment)
def masked_assignment(node: MaskedAssignment, ctx: Context) -> Expr:
    ctx.suggest(node.mask, "mask")
    x, mask, updates = map(ctx.tensor, node.inputs)
    return (
        x.masked_scatter(mask, updates) if node.flat else x.index_put((mask,), updates)
    )


@implements(WithNumber)
def with_number(node: WithNumber, ctx: Context) -> Expr:
    def formula(term: Term) -> Expr:
        if term.op == "size":
            return ctx.int(node.sizes[int(term.number)])
        if term.op == "constant":
            is_whole = term.number.is_integer()
            return Literal(int(term.number) if is_whole else term.number)
        if term.op == "**":  # math.sqrt would fix the size under torch.export
            return Name("pow")(formula(term.operands[0]), term.number)
        first, second = map(formula, term.operands)
        return binary(first, term.op, second)

    return binary(ctx.tensor(node.x), SYMBOLS[node.op], formula(node.number))
