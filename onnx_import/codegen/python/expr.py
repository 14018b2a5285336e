"""Expressions. Attribute access, calls, indexing and arithmetic build the tree.

`F.relu(x + 1)[:, 0]` is the expression that prints as just that. `==` stays identity:
comparisons are made with `binary`.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from onnx_import.codegen.python.annotations import UNKNOWN, Annotation

# Precedence, from loosest to tightest.
TEST, OR, AND, NOT, COMPARE, BIT_OR, XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, ATOM = (
    range(13)
)
_PRECEDENCE = {
    **{"or": OR, "and": AND, "|": BIT_OR, "^": XOR, "&": BIT_AND},
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">=", "is", "is not", "in"], COMPARE),
    **dict.fromkeys(["<<", ">>"], SHIFT),
    **dict.fromkeys("+-", SUM),
    **dict.fromkeys(["*", "/", "//", "%", "@"], PRODUCT),
}

Names = Mapping["Var", str]


def _operator(symbol: str, *, reflected: bool = False) -> Callable[[Expr, Any], Expr]:
    if reflected:
        return lambda right, left: binary(left, symbol, right)
    return lambda left, right: binary(left, symbol, right)


class Expr:
    """Every kind is a `label` and its `parts`, so that trees are walked and compared alike."""

    __slots__ = ("label", "parts")
    __iter__: ClassVar[None] = None

    def __init__(self, label: Any = None, parts: Sequence[Expr] = ()) -> None:
        self.label = label
        self.parts = tuple(parts)

    @property
    def binding(self) -> int:
        return ATOM

    def render(self, names: Names) -> str:
        raise NotImplementedError(type(self).__name__)

    def render_within(self, binding: int, names: Names) -> str:
        text = self.render(names)
        return text if self.binding >= binding else f"({text})"

    def walk(self) -> Iterator[Expr]:
        pending = [self]
        while pending:
            expr = pending.pop()
            yield expr
            pending += expr.parts[::-1]

    def with_parts(self, parts: Sequence[Expr]) -> Expr:
        changed = object.__new__(type(self))
        changed.label, changed.parts = self.label, tuple(parts)
        return changed

    def rewrite(self, rule: Callable[[Expr], Expr | None]) -> Expr:
        """Replace, from the root down, each expression for which `rule` gives another."""
        if (replacement := rule(self)) is not None:
            return replacement
        if not self.parts:
            return self
        parts = tuple([part.rewrite(rule) for part in self.parts])
        return self if parts == self.parts else self.with_parts(parts)

    def __getattr__(self, name: str) -> Expr:
        if name.startswith("__"):
            raise AttributeError(name)
        return Attribute(name, [self])

    def __call__(self, /, *args: Any, **keywords: Any) -> Expr:
        """A keyword that is None is left out; pass `Literal(None)` to print it."""
        given = {key: value for key, value in keywords.items() if value is not None}
        return Call(tuple(given), [self, *map(lift, (*args, *given.values()))])

    def __getitem__(self, index: Any) -> Expr:
        items = index if isinstance(index, tuple) else (index,)
        return Subscript(None, [self, *map(lift, items)])

    def __neg__(self) -> Expr:
        return Prefix("-", [self])

    def __invert__(self) -> Expr:
        return Prefix("~", [self])

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", reflected=True)
    __mod__, __matmul__ = _operator("%"), _operator("@")
    __and__, __or__, __xor__ = _operator("&"), _operator("|"), _operator("^")


class Var(Expr):
    """A local variable. It is named last; `hint` is the name it would like."""

    __slots__ = ("hint", "annotation")

    def __init__(self, hint: str = "", annotation: Annotation = UNKNOWN) -> None:
        super().__init__()
        self.hint = hint
        self.annotation = annotation

    def render(self, names: Names) -> str:
        return names.get(self, "hidden")  # a name of typical length, for measuring


class Name(Expr):
    """A global, a builtin or `self`. Never text from a model."""

    __slots__ = ()

    def render(self, names: Names) -> str:
        return self.label


class Literal(Expr):
    """A number, string, bool, None, Ellipsis, or tuples and lists of them."""

    __slots__ = ("is_default", "hint")

    def __init__(self, value: Any, is_default: bool = False, hint: str = "") -> None:
        super().__init__(value)
        self.is_default = is_default
        self.hint = hint  # for the parameter that it may become

    @property
    def binding(self) -> int:
        return SIGN if literal_text(self.label).startswith("-") else ATOM

    def render(self, names: Names) -> str:
        return literal_text(self.label)


@dataclass(frozen=True)
class Code:
    """A literal's value that is a function or a layer without state, such as `F.relu`."""

    text: str

    def __repr__(self) -> str:
        return self.text

    @property
    def module(self) -> str:
        return self.text.partition(".")[0]


def literal_text(value: Any) -> str:
    if isinstance(value, tuple | list):
        return _display(type(value), [literal_text(item) for item in value])
    if isinstance(value, str):
        text = repr(value)
        return text if '"' in value or "'" in value else f'"{text[1:-1]}"'
    if isinstance(value, float):
        if math.isfinite(value):
            return repr(value).replace("e+", "e")
        return f'{"-" if value < 0 else ""}float("{abs(value)}")'
    return "..." if value is Ellipsis else repr(value)


def _display(kind: type, items: list[str]) -> str:
    if kind is list:
        return f"[{', '.join(items)}]"
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


class Attribute(Expr):
    __slots__ = ()

    def render(self, names: Names) -> str:
        return f"{self.parts[0].render_within(ATOM, names)}.{self.label}"


class Positional(str):
    """The name of an argument that is passed without it."""


class Call(Expr):
    """The label holds the names of the trailing keyword arguments."""

    __slots__ = ()

    def arguments(self) -> list[tuple[str | None, Expr]]:
        values = self.parts[1:]
        return list(zip((None,) * (len(values) - len(self.label)) + self.label, values))

    def render(self, names: Names) -> str:
        arguments = self.arguments()
        if len(arguments) == 1 and type(only := arguments[0][1]) is Comprehension:
            if only.label is tuple and not self.label:
                return self.parts[0].render_within(ATOM, names) + only.render(names)
        texts = [
            f"{key}={value.render(names)}" if type(key) is str else value.render(names)
            for key, value in arguments
            if not (key and isinstance(value, Literal) and value.is_default)
        ]
        return f"{self.parts[0].render_within(ATOM, names)}({', '.join(texts)})"


class Subscript(Expr):
    __slots__ = ()

    def render(self, names: Names) -> str:
        base, *items = self.parts
        index = ", ".join(item.render(names) for item in items) or "()"
        comma = "," if len(items) == 1 and isinstance(items[0], Starred) else ""
        return f"{base.render_within(ATOM, names)}[{index}{comma}]"


class Slice(Expr):
    __slots__ = ()

    def render(self, names: Names) -> str:
        def is_simple(expr: Expr) -> bool:
            return not (expr.parts[0] if isinstance(expr, Prefix) else expr).parts

        start, stop, step = (
            ""
            if isinstance(p, Literal) and p.label is None
            else p.render_within(OR, names)
            for p in self.parts
        )
        # black puts spaces around the colons of a slice with compound bounds
        gap = "" if all(map(is_simple, self.parts)) else " "
        text = f"{start and start + gap}:{stop and gap + stop}"
        return f"{text}{stop and gap}:{gap}{step}" if step else text


class BinaryOp(Expr):
    __slots__ = ()

    @property
    def binding(self) -> int:
        return _PRECEDENCE[self.label]

    def render(self, names: Names) -> str:
        binding = self.binding
        on_the_left = binding + 1 if binding == COMPARE else binding  # they would chain
        left = self.parts[0].render_within(on_the_left, names)
        return f"{left} {self.label} {self.parts[1].render_within(binding + 1, names)}"


class Prefix(Expr):
    __slots__ = ()

    @property
    def binding(self) -> int:
        return NOT if self.label == "not " else SIGN

    def render(self, names: Names) -> str:
        inner = BIT_OR if self.binding == NOT else ATOM
        return self.label + self.parts[0].render_within(inner, names)


class Starred(Expr):
    __slots__ = ()

    def render(self, names: Names) -> str:
        return "*" + self.parts[0].render_within(SIGN, names)


class Display(Expr):
    """A tuple or a list, as the label says."""

    __slots__ = ()

    def render(self, names: Names) -> str:
        return _display(self.label, [part.render(names) for part in self.parts])


class Dict(Expr):
    """Keys and values alternate."""

    __slots__ = ()

    def render(self, names: Names) -> str:
        texts = [part.render(names) for part in self.parts]
        return "{" + ", ".join(map("{}: {}".format, texts[::2], texts[1::2])) + "}"


class Conditional(Expr):
    __slots__ = ()

    @property
    def binding(self) -> int:
        return TEST

    def render(self, names: Names) -> str:
        then, test, otherwise = (part.render_within(OR, names) for part in self.parts)
        return f"{then} if {test} else {otherwise}"


class Comprehension(Expr):
    """Element, target and iterable; a list, or a generator if the label is `tuple`."""

    __slots__ = ()

    def render(self, names: Names) -> str:
        element, target, items = self.parts
        text = f"{element.render(names)} for {bare(target, names)} in "
        text += items.render_within(OR, names)
        return f"[{text}]" if self.label is list else f"({text})"


def bare(expr: Expr, names: Names) -> str:
    """Like `render`, but a tuple of several items goes without parentheses."""
    text = expr.render(names)
    is_tuple = isinstance(expr, Display) and expr.label is tuple and len(expr.parts) > 1
    return text[1:-1] if is_tuple else text


def lift(value: Any) -> Expr:
    """The expression for a Python value, which may hold expressions."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, slice):
        return Slice(None, [lift(value.start), lift(value.stop), lift(value.step)])
    if isinstance(value, dict):
        return Dict(None, [lift(item) for pair in value.items() for item in pair])
    if isinstance(value, tuple | list):
        kind = list if isinstance(value, list) else tuple
        items = [lift(item) for item in value]
        if all(isinstance(item, Literal) for item in items):
            return Literal(kind(item.label for item in items))
        return Display(kind, items)
    if value is None or value is Ellipsis or type(value) in (bool, int, float, str):
        return Literal(value)
    if hasattr(value, "item"):  # a numpy scalar
        return Literal(value.item())
    raise TypeError(f"{value!r} cannot be written as source")


def unless(value: Any, default: Any) -> Expr:
    """A keyword argument that is printed unless it equals `default`.

    It stays in the tree, so that blocks which differ only in it can share a class.
    """
    expr = lift(value)
    if isinstance(expr, Literal) and expr.label == default:
        expr = copy.copy(expr)
        expr.is_default = True
    return expr


def binary(left: Any, symbol: str, right: Any) -> Expr:
    return BinaryOp(symbol, [lift(left), lift(right)])


def negation(operand: Expr) -> Expr:
    return Prefix("not ", [operand])


def starred(items: Any) -> Expr:
    return Starred(None, [lift(items)])


def conditional(test: Expr, then: Any, otherwise: Any) -> Expr:
    return Conditional(None, [lift(then), test, lift(otherwise)])


def comprehension(element: Any, target: Any, items: Any, kind: type = list) -> Expr:
    return Comprehension(kind, [lift(element), lift(target), lift(items)])
