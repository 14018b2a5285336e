"""The factor by which attention scales its scores, wherever the exporter put it."""

from __future__ import annotations

import math
from typing import NamedTuple

from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.reshape import Rearrangement
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.pattern import keeps_rank, number_in, operand_orders

MAX_DEPTH = 8
_POWERS = {"Sqrt": 0.5, "Reciprocal": -1.0, "Rsqrt": -0.5}


class Factor(NamedTuple):
    """`number * size ** power`, for a positive number and a size known at run time."""

    number: float = 1.0
    size: Dim | None = None
    power: float = 0.0

    def to_the(self, power: float) -> Factor:
        return Factor(self.number**power, self.size, self.power * power)

    def times(self, other: Factor) -> Factor | None:
        if self.size and other.size and self.size != other.size:
            return None
        number, power = self.number * other.number, self.power + other.power
        return _checked(Factor(number, self.size or other.size, power))


def _checked(factor: Factor) -> Factor | None:
    return (
        factor if 1e-9 < factor.number < 1e9 and math.isfinite(factor.power) else None
    )


def factor_in(value: Value, depth: int = 0) -> Factor | None:
    if (number := number_in(value)) is not None:
        return _checked(Factor(number))
    if value.sizes is not None and value.sizes.size == 1:
        return Factor(1.0, value.sizes.item(), 1.0)
    if depth == MAX_DEPTH or not value.dtype.is_trainable:
        return None
    match node := value.producer:
        case Cast() | Rearrangement():
            return factor_in(node.x, depth + 1)
        case Unary() if node.op in _POWERS:
            inner = factor_in(node.x, depth + 1)
            return inner and inner.to_the(_POWERS[node.op])
        case Binary(op="Pow") if (power := number_in(node.b) or 0) in _POWERS.values():
            inner = factor_in(node.a, depth + 1)
            return inner and inner.to_the(power)
        case Binary(op="Div") if number_in(node.a) == 1:
            inner = factor_in(node.b, depth + 1)
            return inner and inner.to_the(-1)
    return None


def split_scaling(node: object) -> tuple[Value, Factor] | None:
    """The tensor and the factor of a node that only scales."""
    if not isinstance(node, Binary) or node.op not in ("Mul", "Div"):
        return None
    for x, other in operand_orders(node):
        if keeps_rank(other, x) and (factor := factor_in(other)):
            return x, factor if node.op == "Mul" else factor.to_the(-1)
    return None
