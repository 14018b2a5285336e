from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import UINT64_HELPERS
from onnx_import.codegen.ops.cast import converted
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, Literal, Name, binary
from onnx_import.codegen.python.placeholders import FLOAT_DTYPE
from onnx_import.codegen.python.symbols import np, torch
from onnx_import.ir.analysis.signs import is_nonnegative
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.arithmetic import Binary, Where

SYMBOLS = {
    **{"Add": "+", "Sub": "-", "Mul": "*", "Div": "/", "Mod": "%", "FloorDiv": "//"},
    **{"And": "&", "Or": "|", "Xor": "^"},
    **{"BitwiseAnd": "&", "BitwiseOr": "|", "BitwiseXor": "^"},
    **{"ShiftLeft": "<<", "ShiftRight": ">>"},
    **{"Equal": "==", "Less": "<", "LessOrEqual": "<="},
    **{"Greater": ">", "GreaterOrEqual": ">="},
}
_FLOAT16_MAX = 65504


def _is_number_beside(value: Value, other: Value, ctx: Context) -> bool:
    return ctx.is_number(value) and (value.rank or 0) <= (other.rank or 0)


def operand_pair(a: Value, b: Value, ctx: Context) -> tuple[Expr, Expr]:
    """Both operands, of which at most one is a Python number."""
    if _is_number_beside(b, a, ctx):
        return ctx.tensor(a), ctx.scalar(b)
    return ctx.operand(a, beside=b), ctx.tensor(b)


def fitting_scalar(value: Value, ctx: Context) -> Expr:
    """A fill value or bound that also fits the type after `model.half()`."""
    number = ctx.scalar(value)
    if isinstance(number, Literal) and ctx.precision.follows(value):
        if _FLOAT16_MAX < abs(number.label) < float("inf"):
            limits = torch.finfo(FLOAT_DTYPE)
            if number.label < 0:
                return Name("max")(number, limits.min)
            return Name("min")(number, limits.max)
    return number


@implements(Binary)
def elementwise(node: Binary, ctx: Context) -> Expr:
    op, dtype = node.op, node.a.dtype
    if dtype is DType.UINT64:
        return ctx.helper(UINT64_HELPERS[op])(ctx.tensor(node.a), ctx.tensor(node.b))
    if op in ("Min", "Max"):
        return _extremum(node, ctx)
    if op == "Pow":
        return _power(node, ctx)
    if op == "FMod":
        return ctx.tensor(node.a).fmod(ctx.operand(node.b, beside=node.a))
    a, b = operand_pair(node.a, node.b, ctx)
    if op == "Div" and dtype.is_integer:
        if is_nonnegative(node.a) and is_nonnegative(node.b):
            return a // b
        return torch.div(a, b, rounding_mode="trunc")
    if op == "Div" and ctx.is_number(node.a) and node.a.scalar != 1:
        return torch.div(a, b)  # `2.0 / x` would multiply by a rounded reciprocal
    if op == "Mod" and dtype.is_float:
        return (a % b).copysign(b)  # torch leaves a zero with the dividend's sign
    result = binary(a, SYMBOLS[op], b)
    if dtype is DType.STRING:
        return torch.as_tensor(result, device=ctx.device)
    return result


def _extremum(node: Binary, ctx: Context) -> Expr:
    for x, bound in ((node.a, node.b), (node.b, node.a)):
        if _is_number_beside(bound, x, ctx):
            side = "min" if node.op == "Max" else "max"
            return ctx.tensor(x).clamp(**{side: fitting_scalar(bound, ctx)})
    function = torch.maximum if node.op == "Max" else torch.minimum
    return function(ctx.tensor(node.a), ctx.tensor(node.b))


def _power(node: Binary, ctx: Context) -> Expr:
    base, exponent = node.a, node.b
    if _is_number_beside(exponent, base, ctx):
        number = exponent.scalar
        # torch refuses a negative Python exponent for integers.
        if number in range(64):
            return ctx.tensor(base).pow(int(number))
        if base.dtype.is_float and (exponent.dtype.is_float or number in range(-64, 0)):
            return ctx.tensor(base).pow(ctx.scalar(exponent))
    if base.dtype is exponent.dtype:
        return torch.pow(ctx.operand(base, beside=exponent), ctx.tensor(exponent))
    wide = _power_type(base.dtype, exponent.dtype)

    def widened(value: Value) -> Expr:
        x = ctx.tensor(value)
        return x if value.dtype is wide else converted(x, wide)

    if wide is DType.FLOAT32 and exponent.dtype.is_integer:
        power = ctx.helper("whole_power")(widened(base), ctx.tensor(exponent))
    else:
        power = torch.pow(widened(base), widened(exponent))
    # float32 follows `model.to(dtype)`, so it is no sure type.
    is_kept = base.dtype is wide and wide is not DType.FLOAT32
    return power if is_kept else power.to(ctx.dtype(node.output))


def _power_type(base: DType, exponent: DType) -> DType:
    if base.is_integer:  # float32 would miss large whole results
        return DType.INT64 if exponent.is_integer else DType.FLOAT64
    return DType.FLOAT64 if DType.FLOAT64 in (base, exponent) else DType.FLOAT32


@implements(Where)
def where(node: Where, ctx: Context) -> Expr:
    a, b, mask = node.a, node.b, ctx.tensor(node.condition)
    ctx.suggest(node.condition, "mask")
    if a.dtype is DType.STRING:
        return np.where(mask.numpy(force=True), ctx.tensor(a), ctx.tensor(b))
    is_a_fill, is_b_fill = (
        any(_is_number_beside(value, other, ctx) for other in (node.condition, beside))
        for value, beside in ((a, b), (b, a))
    )
    if all(_is_number_beside(value, node.condition, ctx) for value in (a, b)):
        if a.dtype in (DType.INT64, DType.BOOL):
            return torch.where(mask, ctx.scalar(a), ctx.scalar(b))
        dtype = ctx.dtype(node.output)
        if repr(b.scalar) in ("0", "0.0"):
            filled = torch.zeros_like(mask, dtype=dtype)
        else:
            filled = torch.full_like(mask, fitting_scalar(b, ctx), dtype=dtype)
        return filled.masked_fill(mask, fitting_scalar(a, ctx))
    if is_a_fill and (b.rank or 0) >= (node.condition.rank or 0):
        return ctx.tensor(b).masked_fill(mask, fitting_scalar(a, ctx))
    if is_a_fill:
        return torch.where(mask, fitting_scalar(a, ctx), ctx.tensor(b))
    otherwise = fitting_scalar(b, ctx) if is_b_fill else ctx.tensor(b)
    return torch.where(mask, ctx.tensor(a), otherwise)
