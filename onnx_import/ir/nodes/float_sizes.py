"""Size arithmetic that passes through floats, as integer arithmetic where that is exact.

Exact means for sizes that float32 itself can count, up to a few million.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.sizes import Dim, Size, exact_quotient, formula
from onnx_import.ir.nodes.activations import Clip
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.reshape import Rearrangement
from onnx_import.ir.nodes.slicing import Concat, Gather, Slice
from onnx_import.ir.nodes.unary import Unary

MAX_LENGTH = 8
MAX_DEPTH = 14
MAX_FACTOR = 7  # of a size, apart from powers of two
MAX_DENOMINATOR = 64  # of a constant: 1.5 and 0.125 are exact, 0.3 is not


class Fractions(NamedTuple):
    numerators: Value  # a constant, or sizes
    denominator: int = 1

    @property
    def is_rounded(self) -> bool:
        """Whether floats hold these only nearly, an error that a product would magnify."""
        return self.denominator.bit_count() != 1

    def over(self, denominator: int) -> Value:
        return _apply("Mul", self.numerators, constant(denominator // self.denominator))

    def divided(self, op: str) -> Value:
        """The whole numbers that "//" or the truncating "/" gives."""

        def divide(dim: Dim) -> Dim:
            factors = [c for _, c in dim.terms] if isinstance(dim, Size) else [dim]
            common = math.gcd(self.denominator, *factors)
            reduced = exact_quotient(dim, common)
            assert reduced is not None
            return formula(op, reduced, self.denominator // common)

        dims = [divide(dim) for dim in self.numerators.dims or ()]
        return constant(np.array(dims, object).reshape(self.numerators.static_shape))  # type: ignore[arg-type]


class _NotExact(Exception):
    pass


def truncated(value: Value) -> Value | None:
    """What a cast of these floats to int64 gives, if they come from sizes alone."""
    try:
        return _fractions(value, MAX_DEPTH).divided("/")
    except _NotExact:
        return None


def whole(value: Value) -> Value | None:
    """The integers that these floats hold, if they are constants or come from sizes."""
    try:
        found = _fractions(value, MAX_DEPTH)
    except _NotExact:
        return None
    return found.numerators if found.denominator == 1 else None


def _folded(node: Node) -> Value:
    try:
        node.infer()
        result = node.fold()
    except InvalidModelError:
        raise _NotExact from None  # sizes need not fit in a branch that never runs
    if result is None or not all(map(_is_modest, result.dims or ())):
        raise _NotExact
    return result


def _is_modest(dim: Dim) -> bool:
    """Whether float32 has digits left for a size, which `441 * size` soon uses up."""
    return not isinstance(dim, Size) or all(
        abs(factor // (factor & -factor)) <= MAX_FACTOR
        if atoms
        else abs(factor) < 2**16
        for atoms, factor in dim.terms
    )


def _apply(op: str, a: Value, b: Value) -> Value:
    return _folded(Binary(op=op, a=a, b=b))


def _negated(x: Value) -> Value:
    return _apply("Mul", x, constant(-1))


def _fractions(value: Value, depth: int) -> Fractions:
    shape, node = value.static_shape, value.producer
    if not depth or shape is None or not 0 < math.prod(shape) <= MAX_LENGTH:
        raise _NotExact
    if value.dtype in (DType.INT64, DType.INT32) and value.sizes is not None:
        return Fractions(constant(value.sizes))
    if value.dtype not in (DType.FLOAT32, DType.FLOAT64):
        raise _NotExact
    if value.known is not None:
        return _of_constant(value.known)

    def visit(operand: Value) -> Fractions:
        return _fractions(operand, depth - 1)

    match node:
        case Cast():
            return visit(node.x)
        case Rearrangement() | Gather() | Slice():
            x = visit(node.x)
            return x._replace(numerators=_folded(node.replace(x=x.numerators)))
        case Concat():
            parts = [visit(part) for part in node.parts]
            common = math.lcm(*(part.denominator for part in parts))
            joined = node.replace(parts=tuple(part.over(common) for part in parts))
            return Fractions(_folded(joined), common)
        case Unary(op="Floor" | "Ceil" | "Neg" | "Relu"):
            return _unary(node.op, visit(node.x))
        case Binary(op="Add" | "Sub" | "Mul" | "Div" | "Min" | "Max"):
            return _binary(node.op, visit(node.a), visit(node.b))
        case Clip():
            x = visit(node.x)
            for op, bound in (("Max", node.min), ("Min", node.max)):
                x = _binary(op, x, visit(bound)) if bound else x
            return x
    raise _NotExact


def _of_constant(array: np.ndarray) -> Fractions:
    if not (np.abs(array) < 2**16).all():
        raise _NotExact
    common = max(float(x).as_integer_ratio()[1] for x in array.flat)
    if common > MAX_DENOMINATOR:
        raise _NotExact
    return Fractions(constant(np.asarray(array * common, np.int64)), common)


def _unary(op: str, x: Fractions) -> Fractions:
    if op == "Neg":
        return x._replace(numerators=_negated(x.numerators))
    if op == "Relu":
        return _binary("Max", x, Fractions(constant(0)))
    if op == "Ceil":
        raised = _apply("Add", x.numerators, constant(x.denominator - 1))
        x = x._replace(numerators=raised)
    return Fractions(x.divided("//"))


def _binary(op: str, a: Fractions, b: Fractions) -> Fractions:
    rounded = a.is_rounded, b.is_rounded
    if all(rounded) or (op in ("Mul", "Div") and any(rounded)):
        raise _NotExact
    if op == "Mul":
        product = _apply(op, a.numerators, b.numerators)
        return Fractions(product, a.denominator * b.denominator)
    if op == "Div":
        divisors = b.numerators.ints
        if not divisors or min(divisors) < 1:
            raise _NotExact
        common = math.lcm(*divisors)
        factors = _apply(op, constant(common * b.denominator), b.numerators)
        return Fractions(_apply("Mul", a.numerators, factors), a.denominator * common)
    common = math.lcm(a.denominator, b.denominator)
    return Fractions(_apply(op, a.over(common), b.over(common)), common)
