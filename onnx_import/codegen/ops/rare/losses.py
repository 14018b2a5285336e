from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
    unless,
)
from onnx_import.codegen.python.symbols import F
from onnx_import.ir.nodes.rare.losses import ClassLoss

_NO_CLASS = -100  # torch's default for ignore_index


@implements(ClassLoss)
def class_loss(node: ClassLoss, ctx: Context) -> Expr:
    weights, weight = node.class_weights, None
    if weights is not None:  # torch has no gradient for them
        data = weights.data
        weight = (
            ctx.buffer(data, "class_weights") if data else ctx.tensor(weights).detach()
        )
    ignored = _NO_CLASS if node.ignore_index is None else node.ignore_index
    return (F.cross_entropy if node.from_logits else F.nll_loss)(
        ctx.tensor(node.scores),
        ctx.tensor(node.target),
        weight=weight,
        ignore_index=unless(ignored, _NO_CLASS),
        reduction=unless(node.reduction, "mean"),
    )
