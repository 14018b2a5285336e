from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.microsoft.scikit import Tokenize


@implements(Tokenize)
def tokenize(node: Tokenize, ctx: Context) -> Expr:
    return ctx.helper("tokenize")(
        ctx.tensor(node.x),
        pad=node.pad,
        pattern=unless(node.pattern, ""),
        separators=unless(node.separators, ()),
        min_length=unless(node.min_length, 1),
        mark=unless(node.mark, False),
    )
