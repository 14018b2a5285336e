"""Activation functions that exporters spell out."""

from __future__ import annotations

import math

from onnx_import.ir.nodes.activations import Clip, Gelu, HardSigmoid, Swish
from onnx_import.ir.nodes.reduce import Reduce
from onnx_import.ir.nodes.reshape import Flatten, Reshape
from onnx_import.ir.nodes.softmax import Softmax
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.cleanup.views import target_of
from onnx_import.ir.passes.pattern import Match, Pattern, Var, fuses, op, product
from onnx_import.ir.passes.rewrite import Declined, Replacement, Rewriter, Rules

RULES = Rules()

x = Var("x")


def _gated(gate: Pattern) -> Pattern:
    """`x * (1 + gate) / 2`"""
    return (
        product(0.5, x, 1 + gate)
        | x * (op("Div", 1 + gate, 2) | 0.5 + 0.5 * gate)
        | op("Div", x * (1 + gate), 2)
    )


_erf = op("Erf", x / math.sqrt(2))
_erfc = 1 - op("Erf", op("Neg", x) / math.sqrt(2))


@fuses(RULES, _gated(_erf) | product(0.5, x, _erfc))
def gelu(match: Match, rewriter: Rewriter) -> Replacement:
    return Gelu(x=match.x)


_CUBIC, _SLOPE = 0.044715, math.sqrt(2 / math.pi)
_square = x**2 | x * x
_quadratic = _CUBIC * _square | _CUBIC * x * x
_cubic = _CUBIC * (x**3 | _square * x) | _quadratic * x
_polynomial = _SLOPE * (x + _cubic) | product(_SLOPE, x, 1 + _quadratic)


@fuses(RULES, _gated(op("Tanh", _polynomial)))
def gelu_by_tanh(match: Match, rewriter: Rewriter) -> Replacement:
    return Gelu(x=match.x, approximate="tanh")


@fuses(RULES, x * op("Sigmoid", x))
def silu(match: Match, rewriter: Rewriter) -> Replacement:
    return Swish(x=match.x)


@fuses(RULES, x * op("Tanh", op("Softplus", x)))
def mish(match: Match, rewriter: Rewriter) -> Replacement:
    return Unary(op="Mish", x=match.x)


_ramp = op(Clip, x + 3, 0, 6) | op("Min", op("Relu", x + 3) | op("Max", x + 3, 0), 6)


@fuses(RULES, _ramp / 6)
def hardsigmoid(match: Match, rewriter: Rewriter) -> Replacement:
    return HardSigmoid(x=match.x, alpha=1 / 6, beta=0.5)


@fuses(RULES, x * _ramp / 6 | x / 6 * _ramp | x * op(HardSigmoid, x, is_standard=True))
def hardswish(match: Match, rewriter: Rewriter) -> Replacement:
    return Unary(op="HardSwish", x=match.x)


_shifted = Var("shifted", x - op(Reduce, x, op="Max", keepdims=True))
_exp = op("Exp", _shifted)
_total = op(Reduce, _exp, op="Sum", keepdims=True)


@fuses(RULES, _exp / _total | _shifted - op("Log", _total))
def softmax(match: Match, rewriter: Rewriter) -> Replacement:
    first, second = (p.reduced_axes() for p in match.parts if isinstance(p, Reduce))
    if first is None or first != second or len(first) != 1:
        raise Declined("the maximum and the sum are not over one and the same axis")
    is_log = any(isinstance(part, Unary) and part.op == "Log" for part in match.parts)
    axis = -1 if first[0] + 1 == match.x.rank else first[0]
    return Softmax(x=match.x, axis=axis, op="LogSoftmax" if is_log else "Softmax")


_rows = Var("rows", op(Flatten, x) | op(Reshape, x))
_over_rows = Var("over_rows", op(Softmax, _rows, axis=-1))


@fuses(RULES, Var("y", op(Reshape, _over_rows)))
def softmax_of_rows(match: Match, rewriter: Rewriter) -> Replacement:
    """ONNX's version converter spells the Softmax of opsets before 13 this way."""
    shape, merge = match.x.shape, match.rows.producer
    if not shape or target_of(match.y.producer) != list(shape):
        return None
    if isinstance(merge, Flatten):
        is_last_axis = merge.axis in (-1, len(shape) - 1)
    else:
        is_last_axis = match.rows.rank and match.rows.shape[-1] == shape[-1]
    return match.over_rows.producer.replace(x=match.x) if is_last_axis else None
