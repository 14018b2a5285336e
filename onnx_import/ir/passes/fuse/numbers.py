"""Floats that are computed from sizes, such as `size ** 0.5`, stay Python numbers."""

from __future__ import annotations

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.sizes import is_nonnegative
from onnx_import.ir.nodes import float_sizes
from onnx_import.ir.nodes.activations import Clip
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.fused import Term, WithNumber
from onnx_import.ir.nodes.reshape import Rearrangement
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.pattern import operand_orders
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()

MAX_DEPTH = 8
_OPERATORS = {"Mul": "*", "Div": "/"}
_EXPONENTS = {"Sqrt": 0.5, "Rsqrt": -0.5}


@RULES.on("Add", "Sub", "Mul", "Div")
def number_operand(node: Binary, rewriter: Rewriter) -> Replacement:
    for x, other in operand_orders(node):
        if other.data or x.rank is None or (other.rank or 0) > x.rank:
            continue
        sizes: list[Value] = []
        term = _term(other, sizes, MAX_DEPTH)
        if term is not None and sizes and _rounds_alike(term):
            if x.data or _term(x, [], MAX_DEPTH) is None:
                op, term = _without_inverse_root(node.op, term)
                return WithNumber(op=op, x=x, number=term, sizes=tuple(sizes))
    return None


def _without_inverse_root(op: str, term: Term) -> tuple[str, Term]:
    """A tensor can be divided by a size of 0, where Python's `pow` raises an error."""
    if op in ("Mul", "Div") and term.op == "**" and term.number < 0:
        return "Div" if op == "Mul" else "Mul", term._replace(number=-term.number)
    return op, term


@RULES.on(Clip)
def sizes_as_bounds(node: Clip, rewriter: Rewriter) -> Replacement:
    bounds = {"min": node.min, "max": node.max}
    sizes = {
        side: size
        for side, bound in bounds.items()
        if bound and bound.producer and (size := float_sizes.whole(bound))
    }
    return node.replace(**sizes) if sizes else None


def _term(value: Value, sizes: list[Value], depth: int) -> Term | None:
    """The formula of a number. No operand may be negative, so that every root is real."""
    is_single = value.static_shape is not None and set(value.static_shape) <= {1}
    if not (depth and is_single and value.dtype in (DType.FLOAT32, DType.FLOAT64)):
        return None
    if value.data:
        is_plain = value.known is not None and 0 < value.scalar < 2**24
        return Term("constant", number=value.scalar) if is_plain else None
    size = float_sizes.whole(value)
    if size and size.dims and (depth == MAX_DEPTH or is_nonnegative(size.dims[0])):
        sizes.append(size)
        return Term("size", number=len(sizes) - 1)
    match node := value.producer:
        case Cast() | Rearrangement():
            return _term(node.x, sizes, depth - 1)
        case Unary(op="Sqrt" | "Rsqrt"):
            op, operands, exponent = "**", [node.x], _EXPONENTS[node.op]
        case Binary(op="Pow") if node.b.scalar in _EXPONENTS.values():
            op, operands, exponent = "**", [node.a], node.b.scalar
        case Binary(op="Mul" | "Div"):
            op, operands, exponent = _OPERATORS[node.op], [node.a, node.b], 0
        case _:
            return None
    terms = [found for v in operands if (found := _term(v, sizes, depth - 1))]
    return Term(op, tuple(terms), exponent) if len(terms) == len(operands) else None


def _rounds_alike(term: Term) -> bool:
    """Python rounds once where float32 rounds each step. Only a root may hide that."""

    def has_root(term: Term) -> bool:
        return term.op == "**" or any(map(has_root, term.operands))

    return has_root(term) or not any(operand.operands for operand in term.operands)
