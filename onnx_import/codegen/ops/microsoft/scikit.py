from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.microsoft.scikit import MurmurHash, Tokenize


@implements(Tokenize)
def tokenize(node: Tokenize, ctx: Context) -> Expr:
    return ctx.helper("tokenize")(
        ctx.tensor(node.x),
        pad=node.pad,
        pattern=unless(node.pattern, ""),
        separators=unless(node.separators, ()),
        min_length=unless(node.min_length, 1),
        mark=unless(node.mark, False),
        search=None if node.first_is_longest else ctx.helper("longest_match"),
    )


@implements(MurmurHash)
def murmur_hash(node: MurmurHash, ctx: Context) -> Expr:
    x, seed = ctx.tensor(node.x), unless(node.seed, 0)
    hashes = ctx.helper("hash_elements")(x, ctx.device, seed=seed)
    return hashes.to(ctx.dtype(node.output))
