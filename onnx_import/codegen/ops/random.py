from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
    binary,
)
from onnx_import.codegen.python.symbols import F, nn, torch
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.random import (
    Bernoulli,
    Dropout,
    Multinomial,
    Random,
    SwitchedDropout,
)


@implements(Dropout)
@implements(SwitchedDropout)
def dropout(node: Dropout, ctx: Context) -> Expr | Sequence[Expr]:
    x, ratio, training = ctx.tensor(node.x), ctx.scalar(node.ratio), ctx.training
    if isinstance(node, SwitchedDropout):
        training = ctx.scalar(node.training)
    if node.has_mask and ctx.wants(node.outputs[1]):
        return ctx.unpack(torch.native_dropout(x, ratio, training), ["", "mask"])
    if training is ctx.training and node.ratio.data:
        if layer := ctx.layer(nn.Dropout(ratio), "dropout"):
            return layer(x)
    return F.dropout(x, ratio, training=training)


@implements(Random)
def random(node: Random, ctx: Context) -> Expr:
    name, like = "randn" if node.is_normal else "rand", node.like
    if like and like.dtype is not DType.STRING:
        dtype = None if like.dtype is node.dtype else ctx.dtype(node.output)
        noise = getattr(torch, f"{name}_like")(ctx.tensor(like), dtype=dtype)
    else:
        shape = ctx.tensor(like).shape if like else node.shape
        noise = getattr(torch, name)(shape, **ctx.like(node.output))
    if node.scale != 1:
        noise = node.scale * noise
    if node.offset:
        noise = binary(noise, "-" if node.offset < 0 else "+", abs(node.offset))
    return noise


@implements(Bernoulli)
def bernoulli(node: Bernoulli, ctx: Context) -> Expr:
    return torch.bernoulli(ctx.tensor(node.probabilities))


@implements(Multinomial)
def multinomial(node: Multinomial, ctx: Context) -> Expr:
    probabilities = ctx.tensor(node.logits).softmax(dim=-1)
    return torch.multinomial(probabilities, node.samples, replacement=True)
