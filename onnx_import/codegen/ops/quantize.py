from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.ops.shared.quantized import (
    named_after,
    offset,
    quantized_layer,
)
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, Var, unless
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import constant
from onnx_import.ir.nodes.quantize import (
    Affine,
    Dequantize,
    DynamicQuantize,
    FakeQuantize,
    Quantize,
    QuantizedWeight,
    Spread,
)
from onnx_import.ir.nodes.shared.stored import (
    Stored,
    are_constant,
    broadcast_to,
    converted,
    data_of,
)


@implements(Spread)
def spread(node: Spread, ctx: Context) -> Expr:
    operands = ctx.tensor(node.values), ctx.tensor(node.x), node.axis
    return ctx.helper("spread")(*operands, block_size=unless(node.block_size, 0))


def _narrow_bits(dtype: DType) -> int | None:
    return dtype.bits if dtype.bits < 8 else None


def _quantizer(node: Affine, kind: str, hint: str, dtype: DType, ctx: Context) -> Expr:
    zeros = data_of(node.zero_point or constant(0, dtype))
    shape = max(data_of(node.scale).shape, zeros.shape, key=len)
    init = ctx.helper(kind)(
        torch_dtype(dtype), scale_shape=unless(shape, ()), bits=_narrow_bits(dtype)
    )
    # Each layer gets its own copies, so that repeated blocks stay alike.
    scale = Stored(broadcast_to(data_of(node.scale), shape))
    zero_point = Stored(broadcast_to(zeros, shape))
    layer = quantized_layer(
        init, hint, node.scale.dtype, ctx, scale=scale, zero_point=zero_point
    )
    return layer(ctx.tensor(node.x))


@implements(Quantize)
def quantize(node: Quantize, ctx: Context) -> Expr:
    if are_constant(node.scale, node.zero_point):
        return _quantizer(node, "Quantize", "quantize", node.to, ctx)
    return ctx.helper("quantize")(
        ctx.tensor(node.x),
        ctx.operand(node.scale, beside=node.x),
        offset(node.zero_point, ctx),
        torch_dtype(node.to),
        bits=_narrow_bits(node.to),
    )


@implements(FakeQuantize)
def fake_quantize(node: FakeQuantize, ctx: Context) -> Expr:
    return _quantizer(node, "FakeQuantize", "quantizer", node.to, ctx)


@implements(Dequantize)
def dequantize(node: Dequantize, ctx: Context) -> Expr:
    if are_constant(node.scale, node.zero_point) and node.x.dtype.is_integer:
        return _quantizer(node, "Dequantize", "dequantize", node.x.dtype, ctx)
    zero_point = [offset(node.zero_point, ctx)] if node.zero_point else []
    operands = ctx.tensor(node.x), ctx.tensor(node.scale), *zero_point
    return ctx.helper("dequantize")(*operands)


@implements(DynamicQuantize)
def dynamic_quantize(node: DynamicQuantize, ctx: Context) -> list[Var]:
    call = ctx.helper("quantize_dynamically")(ctx.tensor(node.x))
    return ctx.unpack(call, ["codes", "scale", "zero_point"])


@implements(QuantizedWeight)
def quantized_weight(node: QuantizedWeight, ctx: Context) -> Expr:
    weight, scale = node.weight, node.scale
    zeros, source = node.zero_point or (data_of(constant(0)), None)
    shape = max(scale.data.shape, zeros.shape, key=len)
    init = ctx.helper("QuantizedWeight")(
        shape=weight.static_shape,
        dtype=torch_dtype(weight.dtype),
        scale_shape=unless(shape, ()),
    )
    layer = quantized_layer(
        init,
        "bias" if weight.dtype is DType.INT32 else "weight",
        scale.data.dtype,
        ctx,
        values=Stored(data_of(weight), weight),
        scale=scale._replace(data=broadcast_to(scale.data, shape)),
        zero_point=Stored(broadcast_to(converted(zeros, DType.INT32), shape), source),
    )
    return named_after(weight, layer)()
