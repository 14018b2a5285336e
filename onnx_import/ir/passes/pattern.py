"""Patterns that look like the formula they match: `x * op("Sigmoid", x)`."""

from __future__ import annotations

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import ml_dtypes

from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.passes.rewrite import (
    Declined,
    Kind,
    Replacement,
    Rewriter,
    Rules,
    kind_of,
)

_COMMUTATIVE = frozenset(["Add", "Mul", "Min", "Max", "And", "Or", "Equal"])

# What each name stands for. Each matched node is a key too, of itself.
Bindings: TypeAlias = dict[Any, Any]


def number_in(value: Value) -> float | None:
    """The number in a one-element constant that is not trained."""
    if value.data is None or value.data.size != 1 or value.known is None:
        return None
    return None if value.known.dtype.kind == "c" else float(value.scalar)


def is_number(value: Value, expected: float) -> bool:
    """Whether `value` is `expected`, as nearly as its type can hold it."""
    found = number_in(value)
    if found is None or found == expected:
        return found is not None
    if not value.dtype.is_trainable or float(2 * expected).is_integer():
        return False
    rounding = float(ml_dtypes.finfo(value.dtype.numpy).eps)
    return math.isclose(found, expected, rel_tol=rounding)


def keeps_rank(constant: Value, other: Value) -> bool:
    """Whether broadcasting with `constant` adds no axes to `other`."""
    return constant.rank is not None and constant.rank <= (other.rank or 0)


def operand_orders(node: Binary) -> list[tuple[Value, Value]]:
    """The operands, and the same swapped if that makes no difference."""
    pair = node.a, node.b
    return [pair, (node.b, node.a)] if node.op in _COMMUTATIVE else [pair]


class Pattern:
    def match(self, value: Value, found: Bindings) -> Iterator[Bindings]:
        raise NotImplementedError

    def kinds(self) -> set[Kind]:
        """The kinds of node that can be at the root of a match; empty if any value can."""
        return set()

    def __add__(self, other: Pattern | float) -> Pattern:
        return op("Add", self, other)

    def __sub__(self, other: Pattern | float) -> Pattern:
        return op("Sub", self, other)

    def __mul__(self, other: Pattern | float) -> Pattern:
        return op("Mul", self, other)

    def __rsub__(self, other: float) -> Pattern:
        return op("Sub", other, self)

    def __truediv__(self, other: Pattern | float) -> Pattern:
        """A division by a number may be written as a product with its inverse."""
        quotient = op("Div", self, other)
        return quotient if isinstance(other, Pattern) else quotient | self * (1 / other)

    def __rtruediv__(self, other: float) -> Pattern:
        return op("Div", other, self)

    def __pow__(self, other: Pattern | float) -> Pattern:
        return op("Pow", self, other)

    def __or__(self, other: Pattern) -> Pattern:
        return Either(self, other)

    __radd__ = __add__
    __rmul__ = __mul__


class Var(Pattern):
    """Any value, or one that fits `pattern`; the same one wherever the name recurs."""

    def __init__(self, name: str, pattern: Pattern | None = None) -> None:
        self.name, self.pattern = name, pattern

    def match(self, value: Value, found: Bindings) -> Iterator[Bindings]:
        if self.name in found:
            if found[self.name] is value:
                yield found
        elif self.pattern is None:
            yield {**found, self.name: value}
        else:
            yield from self.pattern.match(value, {**found, self.name: value})

    def kinds(self) -> set[Kind]:
        return self.pattern.kinds() if self.pattern else set()


class Number(Pattern):
    """A given number, or any number under a name."""

    def __init__(self, expected: float | str) -> None:
        self.expected = expected

    def match(self, value: Value, found: Bindings) -> Iterator[Bindings]:
        if not isinstance(self.expected, str):
            if is_number(value, self.expected):
                yield found
        elif (number := number_in(value)) is not None:
            yield {**found, self.expected: number}


class Either(Pattern):
    def __init__(self, *choices: Pattern) -> None:
        self.choices = choices

    def match(self, value: Value, found: Bindings) -> Iterator[Bindings]:
        for choice in self.choices:
            yield from choice.match(value, found)

    def kinds(self) -> set[Kind]:
        kinds = [choice.kinds() for choice in self.choices]
        return set().union(*kinds) if all(kinds) else set()


class Op(Pattern):
    def __init__(
        self, kind: Kind, operands: list[Pattern], fields: dict[str, Any]
    ) -> None:
        self.kind, self.operands, self.fields = kind, operands, fields
        self._operand_kinds = [operand.kinds() for operand in operands]

    def match(self, value: Value, found: Bindings) -> Iterator[Bindings]:
        node = value.producer
        if node is None or kind_of(node) != self.kind or value is not node.output:
            return
        if self.fields and any(getattr(node, k) != v for k, v in self.fields.items()):
            return
        if not isinstance(node, Binary):
            yield from self._match_operands(node.inputs, {**found, node: node})
            return
        for a, b in operand_orders(node):
            if self._may_fit(0, a, b) and self._may_fit(1, b, a):
                yield from self._match_operands((a, b), {**found, node: node})

    def _may_fit(self, index: int, own: Value, other: Value) -> bool:
        """A look at one operand of two, which ends most attempts early."""
        if kinds := self._operand_kinds[index]:
            return own.producer is not None and kind_of(own.producer) in kinds
        if isinstance(self.operands[index], Number):
            return own.data is not None and keeps_rank(own, other)
        return True

    def _match_operands(
        self, values: tuple[Value, ...], found: Bindings, index: int = 0
    ) -> Iterator[Bindings]:
        if index == len(self.operands):
            yield found
        elif index < len(values):
            for more in self.operands[index].match(values[index], found):
                yield from self._match_operands(values, more, index + 1)

    def kinds(self) -> set[Kind]:
        return {self.kind}


def op(kind: Kind, /, *operands: Pattern | float, **fields: Any) -> Pattern:
    """A node of an operator name or a type, with these first operands and fields."""
    patterns = [p if isinstance(p, Pattern) else Number(p) for p in operands]
    return Op(kind, patterns, fields)


def product(*factors: Pattern | float) -> Pattern:
    """Three factors, grouped in any way."""
    a, b, c = factors
    groupings = ((a, b, c), (a, c, b), (b, c, a))
    return Either(*(op("Mul", op("Mul", p, q), r) for p, q, r in groupings))


class Match:
    """The nodes that matched. What the pattern names is an attribute, or None."""

    def __init__(self, parts: list[Node], found: Bindings) -> None:
        self.parts = parts
        self._found = found

    def __getattr__(self, name: str) -> Any:
        return self._found.get(name)


def fuses(
    rules: Rules, pattern: Pattern, also_gives: str = ""
) -> Callable[[Callable[[Match, Rewriter], Replacement]], Any]:
    """Register `function(match, rewriter)` for float formulas that fit `pattern`.

    Others may read only its result, and the value that is named `also_gives`.
    """

    def register(function: Callable[[Match, Rewriter], Replacement]) -> Any:
        @rules.on(*pattern.kinds())
        @functools.wraps(function)
        def apply(root: Node, rewriter: Rewriter) -> Replacement:
            if not root.output.dtype.is_trainable:
                return None
            objection: Declined | None = None
            for found in pattern.match(root.output, {}):
                parts = [key for key in found if isinstance(key, Node)]
                try:
                    _require_closed(
                        parts, [root.output, found.get(also_gives)], rewriter
                    )
                    rewriter.origin = root.origin
                    rewriter.absorb(parts)
                    if (result := function(Match(parts, found), rewriter)) is not None:
                        return result
                except Declined as reason:
                    objection = reason  # another reading of the formula may still do
            if objection:
                raise objection
            return None

        return function

    return register


def _require_closed(
    parts: list[Node], results: list[Value | None], rewriter: Rewriter
) -> None:
    """Nothing else may read the values inside a match."""
    inside = Counter(value for part in parts for value in part.inputs)
    for output in (o for part in parts for o in part.outputs if o is not results[0]):
        if not rewriter.producer(output):
            raise Declined(f"{output!r} comes from an outer graph")
        if rewriter.reads[output] != inside[output] and output not in results:
            raise Declined(f"{output!r} is also read outside the formula")
