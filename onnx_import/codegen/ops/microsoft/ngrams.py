from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.microsoft.ngrams import BanRepeats, HashNGrams


@implements(BanRepeats)
def ban_repeats(node: BanRepeats, ctx: Context) -> Expr:
    tokens, scores = ctx.tensor(node.tokens), ctx.tensor(node.scores)
    return ctx.helper("ban_repeated_ngrams")(tokens, scores, size=node.size)


@implements(HashNGrams)
def hash_ngrams(node: HashNGrams, ctx: Context) -> Sequence[Expr]:
    starts = [ctx.tensor(node.starts)] if node.starts else []
    call = ctx.helper("hash_packed_ngrams" if starts else "hash_ngrams")(
        ctx.tensor(node.tokens),
        *starts,
        multipliers=ctx.tensor(node.multipliers),
        moduli=ctx.tensor(node.moduli),
        past=ctx.optional(node.past),
        size=node.size,
        fill=ctx.int(node.fill),
        resets=unless(node.resets, False),
    )
    return ctx.unpack(call, ["hashes", "present"])
