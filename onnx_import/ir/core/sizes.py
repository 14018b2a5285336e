"""Symbolic sizes: integer polynomials over the dimensions that are known only at run time.

`a == b` means that two sizes are provably equal; `a != b` proves nothing.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from onnx_import.errors import InvalidModelError

_serials = itertools.count()
MAX_WEIGHT = 48  # atoms in one size; a longer formula is left to tensor arithmetic


class Symbol:
    """The length of an axis of some tensor, so never negative."""

    __slots__ = ("key", "name", "roots", "broadcasts", "ratios")
    weight = 1
    nonnegative = True

    def __init__(self, name: str = "", derived_from: Sequence[Dim] = ()) -> None:
        self.key: tuple[Any, ...] = (0, next(_serials))
        self.name = name
        # This size is 0 only if one of its roots is.
        self.roots: frozenset[Symbol] = roots(derived_from) or frozenset([self])
        self.broadcasts: dict[tuple[Size, Size], Size] = {}
        self.ratios: dict[tuple[Dim, Dim], Size] = {}

    def __str__(self) -> str:
        return self.name or "?"


class Formula:
    """An operation outside polynomials. `op` is a key of FORMULAS."""

    __slots__ = ("op", "args", "key", "weight", "nonnegative")

    def __init__(self, op: str, args: tuple[Dim, ...]) -> None:
        self.op, self.args = op, args
        self.key = (1, op, tuple(map(_sort_key, args)))
        self.weight: int = 1 + sum(a.weight for a in args if isinstance(a, Size))
        signs = [is_nonnegative(arg) for arg in args]
        self.nonnegative: bool = {
            "max": any(signs),
            "%": signs[-1],
            "where": all(signs[1:]),
        }.get(op, op in PREDICATES or all(signs))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        if self.op.isalpha():
            return f"{self.op}({', '.join(map(str, self.args))})"
        a, b = (
            f"({x})" if isinstance(x, Size) and not x.atom else x for x in self.args
        )
        return f"({a} {self.op} {b})"


Atom: TypeAlias = Symbol | Formula
Product: TypeAlias = tuple[Atom, ...]


class Size:
    """A sum of products of atoms. Arithmetic gives a plain int where it can."""

    __slots__ = ("terms", "key", "weight", "_hash")

    def __init__(self, terms: Iterable[tuple[Product, int]]) -> None:
        keyed = sorted((not p, tuple(a.key for a in p), p, c) for p, c in terms)
        self.terms = tuple((product, factor) for _, _, product, factor in keyed)
        self.key = tuple((key, factor) for _, key, _, factor in keyed)
        self.weight: int = sum(a.weight for product, _ in self.terms for a in product)
        self._hash = hash(self.key)

    @classmethod
    def of(cls, atom: Atom) -> Size:
        return cls([((atom,), 1)])

    @property
    def atom(self) -> Atom | None:
        """The atom, if this size is nothing more."""
        (product, factor), *others = self.terms
        return product[0] if not others and factor == 1 == len(product) else None

    def symbols(self) -> Iterator[Symbol]:
        for product, _ in self.terms:
            for atom in product:
                if isinstance(atom, Symbol):
                    yield atom
                else:
                    yield from symbols(atom.args)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Size) and self.key == other.key

    def __hash__(self) -> int:
        return self._hash

    def __add__(self, other: Dim) -> Dim:
        return _sum([*self.terms, *_terms(other)])

    def __mul__(self, other: Dim) -> Dim:
        if other == 1:
            return self
        return _sum(
            (tuple(sorted(p + q, key=lambda atom: atom.key)), c * d)
            for p, c in self.terms
            for q, d in _terms(other)
        )

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Dim:
        return self * -1

    def __sub__(self, other: Dim) -> Dim:
        return self + -other

    def __rsub__(self, other: Dim) -> Dim:
        return -self + other

    def __floordiv__(self, other: Dim) -> Dim:
        return formula("//", self, other)

    def __repr__(self) -> str:
        return " + ".join(
            "*".join(
                map(str, product if factor == 1 and product else (factor, *product))
            )
            for product, factor in self.terms
        )


Dim: TypeAlias = int | Size


def unknown(name: str = "", derived_from: Sequence[Dim] = ()) -> Size:
    return Size.of(Symbol(name, derived_from))


def symbols(dims: Iterable[object]) -> Iterator[Symbol]:
    for dim in dims:
        if isinstance(dim, Size):
            yield from dim.symbols()


def roots(dims: Iterable[Dim]) -> frozenset[Symbol]:
    return frozenset().union(*(symbol.roots for symbol in symbols(dims)))


def _terms(dim: Dim) -> tuple[tuple[Product, int], ...]:
    return dim.terms if isinstance(dim, Size) else (((), int(dim)),)


def _sort_key(dim: Dim) -> tuple[Any, ...]:
    return dim.key if isinstance(dim, Size) else (((), dim),)


def _sum(terms: Iterable[tuple[Product, int]]) -> Dim:
    total: dict[Product, int] = {}
    for product, factor in terms:
        total[product] = total.get(product, 0) + factor
    kept = [(product, factor) for product, factor in total.items() if factor]
    return Size(kept) if any(product for product, _ in kept) else total.get((), 0)


def is_nonnegative(dim: Dim) -> bool:
    if not isinstance(dim, Size):
        return dim >= 0
    return all(c > 0 and all(a.nonnegative for a in p) for p, c in dim.terms)


def is_nonzero(dim: Dim) -> bool:
    if is_nonnegative(dim - 1) or is_nonnegative(-dim - 1):
        return True
    step = math.gcd(*(factor for product, factor in _terms(dim) if product))
    return bool(step) and dict(_terms(dim)).get((), 0) % step != 0


def is_product(dim: Dim) -> bool:
    """Whether `dim` is a positive multiple of tensor sizes, so 0 only beside an empty tensor."""
    (product, factor), *others = _terms(dim)
    return not others and factor > 0 and all(isinstance(a, Symbol) for a in product)


def are_declared_equal(a: Dim, b: Dim) -> bool:
    """Whether two sizes are equal if input axes of the same name are equally long."""
    spelling = _spelling(a)
    return a == b or (spelling is not None and spelling == _spelling(b))


def _spelling(dim: Dim) -> Counter[tuple[str, ...]] | None:
    """The factor of each product of names."""
    if not isinstance(dim, Size):
        return None
    terms = Counter[tuple[str, ...]]()
    for product, factor in dim.terms:
        names = []
        for atom in product:
            if not isinstance(atom, Symbol) or not atom.name:
                return None
            if any(root.name != atom.name for root in atom.roots):
                return None
            names.append(atom.name)
        terms[tuple(sorted(names))] += factor
    return terms


def exact_quotient(dim: Dim, divisor: Dim) -> Dim | None:
    """`dim / divisor` where the divisor is a factor of every term."""
    if dim == divisor != 0:
        return 1
    (atoms, step), *others = _terms(divisor)
    if others or not step:
        return None
    terms = []
    for product, factor in _terms(dim):
        rest = list(product)
        for atom in atoms:
            if atom not in rest:
                return None
            rest.remove(atom)
        if factor % step:
            return None
        terms.append((tuple(rest), factor // step))
    return _sum(terms)


def _truncating_divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


PREDICATES = frozenset(["==", "!=", "<", "<=", "and", "or", "not"])
FORMULAS: dict[str, Callable[..., Any]] = {
    "//": operator.floordiv,
    "/": _truncating_divide,
    "%": operator.mod,
    "min": min,
    "max": max,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
    "not": operator.not_,
    "where": lambda condition, a, b: a if condition else b,
}


def formula(op: str, *args: Dim) -> Dim:
    """Apply one of FORMULAS, simplifying only what is certain."""
    if op in ("//", "/", "%") and args[1] == 0:
        raise InvalidModelError("a size is divided by 0")
    if not any(isinstance(arg, Size) for arg in args):
        return int(FORMULAS[op](*args))
    simpler = _simplify(op, args)
    return Size.of(Formula(op, args)) if simpler is None else simpler


def _simplify(op: str, args: tuple[Dim, ...]) -> Dim | None:
    if op == "not":
        return None
    if op == "where":
        condition, a, b = args
        if isinstance(condition, Size):
            return a if a == b else None
        return a if condition else b
    a, b = args
    match op:
        case "//" | "/" | "%" if (quotient := exact_quotient(a, b)) is not None:
            return 0 if op == "%" else quotient
        case "/" if is_nonnegative(a) and is_nonnegative(b):
            return formula("//", a, b)
        case "/" if isinstance(b, int) and b > 0 and is_nonnegative(a + b - 1):
            return formula("//", formula("max", a, 0), b)
        case "min" | "max" if is_nonnegative(a - b):
            return a if op == "max" else b
        case "min" | "max" if is_nonnegative(b - a):
            return b if op == "max" else a
        case "==" | "!=" if a == b or is_nonzero(a - b):
            return int((a == b) == (op == "=="))
        case "<" | "<=" if is_nonnegative(b - a - 1 if op == "<" else b - a):
            return 1
        case "<" | "<=" if is_nonnegative(a - b if op == "<" else a - b - 1):
            return 0
        case "and" | "or" if not (isinstance(a, Size) and isinstance(b, Size)):
            fixed, other = (b, a) if isinstance(a, Size) else (a, b)
            return other if bool(fixed) == (op == "and") else fixed
    return None


def broadcast(a: Dim, b: Dim) -> Dim | None:
    """The size that broadcasting gives, or None if the two cannot broadcast."""
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    if not isinstance(a, Size):
        return a if isinstance(b, Size) else None
    if not isinstance(b, Size):
        return b
    # Either may be 1 at run time. The same pair always gives the same new symbol.
    first, second = (a, b) if a.key < b.key else (b, a)
    owner = next(first.symbols())
    if (first, second) not in owner.broadcasts:
        owner.broadcasts[first, second] = unknown(owner.name, (first, second))
    return owner.broadcasts[first, second]


def ratio(total: Dim, part: Dim) -> Size:
    """The size that a reshape's -1 gives. The same pair always gives the same symbol."""
    owner = max(symbols([total, part]), key=lambda symbol: symbol.key, default=Symbol())
    if (total, part) not in owner.ratios:
        owner.ratios[total, part] = unknown("", [total])
    return owner.ratios[total, part]
