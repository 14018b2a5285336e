from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.microsoft.moe import ChooseExperts


@implements(ChooseExperts)
def choose_experts(node: ChooseExperts, ctx: Context) -> Sequence[Expr]:
    ctx.suggest(node.logits, "logits")
    logits = ctx.tensor(node.logits)
    if node.sparse_mixer:
        call = ctx.helper("sparse_mixer")(logits)
    else:
        normalize = unless(node.normalize, True)
        call = ctx.helper("choose_experts")(logits, k=node.k, normalize=normalize)
    return ctx.unpack(call, ["shares", "chosen"])
