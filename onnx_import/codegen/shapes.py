"""Size arithmetic as Python ints."""

from __future__ import annotations

import functools
import operator

from onnx_import.codegen.python.expr import (
    Expr,
    Literal,
    Name,
    binary,
    conditional,
    negation,
)
from onnx_import.codegen.python.placeholders import SizeOf
from onnx_import.codegen.python.symbols import math
from onnx_import.ir.core.sizes import (
    PREDICATES,
    Atom,
    Dim,
    Formula,
    Size,
    Symbol,
    exact_quotient,
)


def size_expr(dim: Dim) -> Expr:
    if not isinstance(dim, Size):
        return Literal(int(dim))
    if pair := _factored(dim):
        return size_expr(pair[0]) * size_expr(pair[1])
    total: Expr | None = None
    for product, factor in sorted(dim.terms, key=lambda term: term[1] < 0):
        shown = factor if total is None else abs(factor)
        factors = [_number(atom) for atom in product]
        if abs(shown) != 1 or not factors:
            factors.insert(0, Literal(shown))
        elif shown == -1:
            factors[0] = -factors[0]
        term = functools.reduce(operator.mul, factors)
        total = (
            term if total is None else binary(total, "-" if factor < 0 else "+", term)
        )
    assert total is not None
    return total


def _factored(size: Size) -> tuple[Dim, Dim] | None:
    """`(a + 1) * (b + 1)` from `a * b + a + b + 1`."""
    if len(size.terms) < 4:
        return None
    for atom in max((product for product, _ in size.terms), key=len):
        first = Size.of(atom)
        multiples = Size(term for term in size.terms if atom in term[0])
        other, rest = exact_quotient(multiples, first), size - multiples
        if isinstance(other, Size) and isinstance(rest, Size):
            offset = rest.terms[0][1] // other.terms[0][1]
            if rest == other * offset:
                return first + offset, other
    return None


def truth_expr(dim: Dim) -> Expr:
    """A bool-valued size as a Python condition."""
    if not isinstance(dim, Size):
        return Literal(bool(dim))
    atom = dim.atom
    if not (isinstance(atom, Formula) and atom.op in PREDICATES):
        return binary(size_expr(dim), "!=", 0)
    if atom.op == "not":
        return negation(truth_expr(atom.args[0]))
    left, right = map(truth_expr if atom.op in ("and", "or") else size_expr, atom.args)
    if atom.op in ("<", "<=") and isinstance(left, Literal):
        return binary(right, atom.op.replace("<", ">"), left)
    return binary(left, atom.op, right)


def _number(atom: Atom) -> Expr:
    if isinstance(atom, Symbol):
        return SizeOf(atom)
    if atom.op in PREDICATES:
        return conditional(truth_expr(Size.of(atom)), 1, 0)
    if atom.op == "where":
        test, then, otherwise = atom.args
        return conditional(truth_expr(test), size_expr(then), size_expr(otherwise))
    a, b = map(size_expr, atom.args)
    if atom.op == "/":  # truncates; sizes are far below where a float would round
        return math.trunc(a / b)  # int() would fix the size under torch.export
    return Name(atom.op)(a, b) if atom.op in ("min", "max") else binary(a, atom.op, b)
