from __future__ import annotations

import ml_dtypes

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import carrier, torch_dtype
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.cast import BitCast, Cast

_METHODS = {
    DType.FLOAT32: "float",
    DType.FLOAT64: "double",
    DType.FLOAT16: "half",
    DType.INT64: "long",
    DType.INT32: "int",
    DType.BOOL: "bool",
}


def converted(x: Expr, to: DType) -> Expr:
    """`x` in a type that does not follow `model.to(dtype)`."""
    method = _METHODS.get(carrier(to))
    return getattr(x, method)() if method else x.to(torch_dtype(to))


def to_small_float(x: Expr, to: DType, saturate: bool, ctx: Context) -> Expr:
    """Round to a signed float type of at most 8 bits."""
    if to.bits < 8:
        info = ml_dtypes.finfo(to.numpy)
        return ctx.helper("round_to_minifloat")(
            x, exponent_bits=int(info.nexp), mantissa_bits=int(info.nmant)
        )
    if saturate:
        return ctx.helper("saturate_to")(x, torch_dtype(to))
    if to is DType.FLOAT8E4M3FN:
        return ctx.helper("to_e4m3fn_or_nan")(x)
    return converted(x, to)


@implements(Cast)
def cast(node: Cast, ctx: Context) -> Expr:
    x, to = ctx.tensor(node.x), node.to
    if to is DType.STRING:
        return ctx.helper("format_numbers")(x)
    if node.x.dtype is DType.STRING:
        if to.is_float:
            return ctx.helper("parse_floats")(x).to(ctx.device, ctx.dtype(node.output))
        return ctx.helper("parse_integers")(x).to(ctx.device)
    if to is DType.FLOAT8E8M0:
        mode, saturate = unless(node.round_mode, "up"), unless(node.saturate, True)
        return ctx.helper("to_power_of_two")(x, rounding=mode, saturate=saturate)
    if to.is_float and not to.is_trainable:
        return to_small_float(x, to, node.saturate, ctx)
    if to.bits < 8:
        return _low_bits(x, to, ctx)
    if ctx.precision.follows(node.output):
        return x.to(ctx.dtype(node.output))
    return converted(x, to)


def _low_bits(x: Expr, to: DType, ctx: Context) -> Expr:
    return ctx.helper("wrap_to_bits")(x, to.bits, signed=not to.is_unsigned)


@implements(BitCast)
def bit_cast(node: BitCast, ctx: Context) -> Expr:
    x, to = ctx.tensor(node.x), node.to
    if to is DType.FLOAT4E2M1:
        return ctx.helper("float4_from_bits")(x)
    if to.bits < 8:
        bits = ctx.helper("float4_to_bits")(x) if node.x.dtype.is_float else x
        return _low_bits(bits, to, ctx)
    if ctx.precision.follows(node.x):
        x = converted(x, node.x.dtype)
    result = x.view(torch_dtype(to))
    follows = ctx.precision.follows(node.output)
    return result.to(ctx.dtype(node.output)) if follows else result
