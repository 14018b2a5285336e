from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.ops.packed import packed_layer
from onnx_import.codegen.ops.shared.quantized import quantized_layer
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.microsoft.experts import (
    ExpertLinear,
    Float4ExpertLinear,
    PackedExpertLinear,
)


@implements(ExpertLinear)
def expert_linear(node: ExpertLinear, ctx: Context) -> Expr:
    x, chosen = ctx.tensor(node.x), ctx.tensor(node.chosen)
    if node.weight.data is not None:
        experts, rows, columns = node.weight.data.shape
        has_bias = unless(node.bias is not None, True)
        init = ctx.helper("ExpertLinear")(experts, columns, rows, bias=has_bias)
        if node.weight.dtype is not DType.FLOAT32:
            init = init.to(torch_dtype(node.weight.dtype))
        if layer := ctx.layer(init, "experts", weight=node.weight, bias=node.bias):
            return layer(x, chosen)
    weight, bias = ctx.tensor(node.weight), ctx.optional(node.bias)
    return ctx.helper("expert_linear")(x, chosen, weight, bias=bias)


@implements(PackedExpertLinear)
def packed_expert_linear(node: PackedExpertLinear, ctx: Context) -> Expr:
    rows, columns = node.codes.data.shape
    sizes = (node.experts, columns, rows // node.experts)
    layer = packed_layer(node, "PackedExpertLinear", sizes, "experts", ctx, node.bias)
    return layer(ctx.tensor(node.x), ctx.tensor(node.chosen))


@implements(Float4ExpertLinear)
def float4_expert_linear(node: Float4ExpertLinear, ctx: Context) -> Expr:
    (experts, rows, blocks), columns = node.scale.data.shape, node.packed.data.shape[1]
    init = ctx.helper("Float4ExpertLinear")(
        experts,
        columns,
        rows,
        block_size=columns // blocks,
        scale_type=torch_dtype(node.scale.data.dtype),
        bias=node.bias and torch_dtype(node.bias.data.dtype),
    )
    layer = quantized_layer(
        init,
        "experts",
        DType.FLOAT32,
        ctx,
        bias=node.bias,
        packed=node.packed,
        scale=node.scale,
        global_scale=node.global_scale,
    )
    return layer(ctx.tensor(node.x), ctx.tensor(node.chosen))
