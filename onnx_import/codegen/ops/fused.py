from __future__ import annotations

import math

from onnx_import.codegen.context import Context
from onnx_import.codegen.names import F
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.fused import DotProductAttention


@implements(DotProductAttention)
def dot_product_attention(node: DotProductAttention, ctx: Context) -> Expr:
    operands = []
    for name in ("query", "key", "value", "mask"):
        if (operand := getattr(node, name)) is not None:
            ctx.suggest(operand, name)
            operands.append(ctx.tensor(operand))
    return F.scaled_dot_product_attention(
        *operands,
        is_causal=unless(node.causal, False),
        scale=None if _has_default_scale(node) else node.scale,
        enable_gqa=unless(node.grouped, False),
    )


def _has_default_scale(node: DotProductAttention) -> bool:
    if node.scale is None:
        return True
    size = node.query.shape[-1] if node.query.shape else None
    return isinstance(size, int) and math.isclose(
        node.scale * math.sqrt(size), 1, rel_tol=3e-7
    )
