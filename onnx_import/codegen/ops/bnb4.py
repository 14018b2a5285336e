from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.shared.quantized import quantized_layer, stored_bias
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.bnb4 import Bnb4Linear, Bnb4Matrix
from onnx_import.ir.nodes.shared.stored import Stored, data_of


def _levels(node: Bnb4Matrix, ctx: Context) -> Expr:
    return ctx.helper("NF4_LEVELS" if node.format == "nf4" else "FP4_LEVELS")


@implements(Bnb4Matrix)
def bnb4_matrix(node: Bnb4Matrix, ctx: Context) -> Expr:
    return ctx.helper("dequantize_bnb4")(
        ctx.tensor(node.packed),
        ctx.tensor(node.absmax),
        shape=node.shape,
        block_size=node.block_size,
        levels=_levels(node, ctx),
    )


@implements(Bnb4Linear)
def bnb4_linear(node: Bnb4Linear, ctx: Context) -> Expr:
    init = ctx.helper("Bnb4Linear")(
        *node.shape[::-1],
        block_size=node.block_size,
        levels=_levels(node, ctx),
        bias=unless(node.bias is not None, True),
    )
    layer = quantized_layer(
        init,
        "linear",
        node.absmax.dtype,
        ctx,
        bias=stored_bias(node.bias),
        packed=Stored(data_of(node.packed), node.packed),
        absmax=Stored(data_of(node.absmax), node.absmax),
    )
    return layer(ctx.tensor(node.x))
