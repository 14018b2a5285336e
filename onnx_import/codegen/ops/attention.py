from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.attention import AttentionMask, ExplicitAttention, Rotary


@implements(AttentionMask)
def attention_mask(node: AttentionMask, ctx: Context) -> Expr:
    offset = node.offset
    ctx.suggest(offset, "offset")
    ctx.suggest(node.lengths, "lengths")
    return ctx.helper("visible_keys")(
        ctx.tensor(node.query),
        ctx.tensor(node.key),
        mask=ctx.optional(node.mask),
        offset=offset and (ctx.int if offset.rank == 0 else ctx.tensor)(offset),
        lengths=ctx.optional(node.lengths),
        left=node.left,
        right=node.right,
    )


@implements(ExplicitAttention)
def explicit_attention(node: ExplicitAttention, ctx: Context) -> Sequence[Expr]:
    for name in ("query", "key", "value", "mask"):
        ctx.suggest(getattr(node, name), name)
    call = ctx.helper("explicit_attention")(
        ctx.tensor(node.query),
        ctx.tensor(node.key),
        ctx.tensor(node.value),
        mask=ctx.optional(node.mask),
        scale=node.scale,
        softcap=node.softcap,
        sinks=ctx.optional(node.sinks),
        softmax_dtype=node.precision and torch_dtype(node.precision),
    )
    y, stages = ctx.unpack(call, ["", "scores"])
    return [y, stages[node.stage]] if node.stage else [y]


@implements(Rotary)
def rotary(node: Rotary, ctx: Context) -> Expr:
    ctx.suggest(node.cos, "cos")
    ctx.suggest(node.sin, "sin")
    operands = map(ctx.tensor, (node.x, node.cos, node.sin))
    if not node.interleaved and node.x.dim(-1) == 2 * node.cos.dim(-1):
        return ctx.helper("rotate_halves")(*operands)
    interleaved = unless(node.interleaved, False)
    return ctx.helper("rotate_pairs")(*operands, interleaved=interleaved)
