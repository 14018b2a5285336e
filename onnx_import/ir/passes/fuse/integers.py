"""Floor division, which exporters build from ONNX's truncating one."""

from __future__ import annotations

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.passes.pattern import Var, op
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()

x, divisor = Var("x"), Var("divisor")
_quotient = Var("quotient", op("Div", x, divisor))
_remainder = op("Mod", x, divisor)
_negative = op("Less", x, 0)
# As they are once the sign of a positive divisor is folded in.
_signs_differ = op("Xor", _negative, 0) | op("Equal", _negative, 1)
_is_inexact = op("Not", op("Equal", _remainder, 0)) | op(
    Cast, _remainder, to=DType.BOOL
)
_too_high = op("And", _signs_differ, _is_inexact)
_floored = op(Where, _too_high, _quotient - 1, _quotient) | _quotient - op(
    Cast, _too_high
)


@RULES.on(Where, "Sub")
def floor_division(node: Where | Binary, rewriter: Rewriter) -> Replacement:
    if node.output.dtype in (DType.INT64, DType.INT32):
        for found in _floored.match(node.output, {}):
            a, b = found["x"], found["divisor"]
            if (b.scalar or 0) > 0 and rewriter.producer(found["quotient"]):
                return Binary(op="FloorDiv", a=a, b=b)
    return None
