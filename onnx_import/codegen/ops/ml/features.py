from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.ml.features import NormalizeRows


@implements(NormalizeRows)
def normalize(node: NormalizeRows, ctx: Context) -> Expr:
    return ctx.helper("normalize_rows")(ctx.tensor(node.x), node.norm)
