from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.ngrams import BanRepeats


@implements(BanRepeats)
def ban_repeats(node: BanRepeats, ctx: Context) -> Expr:
    tokens, scores = ctx.tensor(node.tokens), ctx.tensor(node.scores)
    return ctx.helper("ban_repeated_ngrams")(tokens, scores, size=node.size)
