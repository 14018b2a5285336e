from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.names import torch
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, binary
from onnx_import.ir.dtypes import DType
from onnx_import.ir.graph import Value
from onnx_import.ir.nodes.arithmetic import Binary, Where

_SYMBOLS = {
    **{"Add": "+", "Sub": "-", "Mul": "*", "Div": "/", "Mod": "%"},
    **{"And": "&", "Or": "|", "Xor": "^"},
    **{"BitwiseAnd": "&", "BitwiseOr": "|", "BitwiseXor": "^"},
    **{"ShiftLeft": "<<", "ShiftRight": ">>"},
    **{"Equal": "==", "Less": "<", "LessOrEqual": "<="},
    **{"Greater": ">", "GreaterOrEqual": ">="},
}


def operand_pair(a: Value, b: Value, ctx: Context) -> tuple[Expr, Expr]:
    """Both operands, of which at most one is a Python number."""
    if ctx.is_number(b) and (b.rank or 0) <= (a.rank or 0):
        return ctx.tensor(a), ctx.scalar(b)
    return ctx.operand(a, beside=b), ctx.tensor(b)


@implements(Binary)
def elementwise(node: Binary, ctx: Context) -> Expr:
    if node.op in ("Min", "Max"):
        return _extremum(node, ctx)
    if node.op == "Pow":
        return _power(node, ctx)
    if node.op == "FMod":
        return ctx.tensor(node.a).fmod(ctx.operand(node.b, beside=node.a))
    a, b = operand_pair(node.a, node.b, ctx)
    if node.op == "Div" and node.a.dtype.is_integer:
        return torch.div(a, b, rounding_mode="trunc")
    return binary(a, _SYMBOLS[node.op], b)


def _extremum(node: Binary, ctx: Context) -> Expr:
    for x, bound in ((node.a, node.b), (node.b, node.a)):
        if ctx.is_number(bound) and (bound.rank or 0) <= (x.rank or 0):
            side = "min" if node.op == "Max" else "max"
            return ctx.tensor(x).clamp(**{side: ctx.scalar(bound)})
    function = torch.maximum if node.op == "Max" else torch.minimum
    return function(ctx.tensor(node.a), ctx.tensor(node.b))


def _power(node: Binary, ctx: Context) -> Expr:
    base, exponent = node.a, node.b
    if base.dtype.is_float and ctx.is_number(exponent):
        return ctx.tensor(base).pow(ctx.operand(exponent, beside=base))
    power = torch.pow(ctx.tensor(base), ctx.tensor(exponent))
    return power if base.dtype is exponent.dtype else power.to(ctx.dtype(node.output))


@implements(Where)
def where(node: Where, ctx: Context) -> Expr:
    condition = ctx.tensor(node.condition)
    ctx.suggest(node.condition, "mask")
    if all(ctx.is_number(v) and not v.rank for v in (node.a, node.b)):
        a, b = ctx.scalar(node.a), ctx.scalar(node.b)
        if node.output.dtype in (DType.INT64, DType.BOOL):
            return torch.where(condition, a, b)
        filled = torch.full_like(condition, b, dtype=ctx.dtype(node.output))
        return filled.masked_fill(condition, a)
    return torch.where(condition, *operand_pair(node.a, node.b, ctx))
