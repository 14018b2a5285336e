from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.ragged import (
    LeadingTokens,
    LocateTokens,
    PadTokens,
    UnpadTokens,
)


@implements(LocateTokens)
def locate_tokens(node: LocateTokens, ctx: Context) -> Sequence[Expr]:
    call = ctx.helper("locate_tokens")(ctx.tensor(node.x), ctx.tensor(node.offsets))
    return ctx.unpack(call, ["sequence", "step"])


@implements(PadTokens)
def pad_tokens(node: PadTokens, ctx: Context) -> Expr:
    return ctx.helper("pad_tokens")(ctx.tensor(node.x), ctx.tensor(node.offsets))


@implements(UnpadTokens)
def unpad_tokens(node: UnpadTokens, ctx: Context) -> Expr:
    return ctx.tensor(node.x)[ctx.tensor(node.sequence), ctx.tensor(node.step)]


@implements(LeadingTokens)
def leading_tokens(node: LeadingTokens, ctx: Context) -> Expr:
    x, counts = ctx.tensor(node.x), ctx.tensor(node.counts)
    return ctx.helper("leading_tokens")(x, counts, capacity=node.capacity)
