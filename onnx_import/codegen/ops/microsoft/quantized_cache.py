from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.nodes.microsoft.quantized_cache import (
    DequantizeCache,
    QuantizeForCache,
)


@implements(QuantizeForCache)
def quantize_for_cache(node: QuantizeForCache, ctx: Context) -> Sequence[Expr]:
    x, scale = ctx.tensor(node.x), ctx.operand(node.scale, node.x)
    call = ctx.helper("quantize_for_cache")(x, scale, torch_dtype(node.to))
    return ctx.unpack(call, ["codes", ""])


@implements(DequantizeCache)
def dequantize_cache(node: DequantizeCache, ctx: Context) -> Expr:
    codes, scale = ctx.tensor(node.codes), ctx.operand(node.scale, node.like)
    return ctx.helper("dequantize_cache")(codes, scale).to(ctx.dtype(node.like))
