from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.ml.scores import PostTransform


@implements(PostTransform)
def post_transform(node: PostTransform, ctx: Context) -> Expr:
    return ctx.helper(node.kind.lower())(ctx.tensor(node.scores))
