from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.shared.quantized import quantized_layer
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.microsoft.narrow_floats import Float4Linear, Float8Linear


@implements(Float8Linear)
def float8_linear(node: Float8Linear, ctx: Context) -> Expr:
    init = ctx.helper("Float8Linear")(
        *node.weight.data.shape[::-1],
        block_size=node.block_size,
        input_scale=unless(node.input_scale is not None, False),
    )
    tensors = {
        "weight": node.weight,
        "scale": node.scale,
        "input_scale": node.input_scale,
    }
    return quantized_layer(init, "linear", DType.FLOAT32, ctx, **tensors)(
        ctx.tensor(node.x)
    )


@implements(Float4Linear)
def float4_linear(node: Float4Linear, ctx: Context) -> Expr:
    rows, width = node.packed.data.shape
    init = ctx.helper("Float4Linear")(2 * width, rows, block_size=node.block_size)
    tensors = {
        "packed": node.packed,
        "scale": node.scale,
        "global_scale": node.global_scale,
    }
    return quantized_layer(init, "linear", DType.FLOAT32, ctx, **tensors)(
        ctx.tensor(node.x)
    )
