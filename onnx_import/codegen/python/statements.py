"""Statements and functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from onnx_import.codegen.python.annotations import NONE, Annotation
from onnx_import.codegen.python.expr import (
    Attribute,
    Call,
    Comprehension,
    Display,
    Expr,
    Names,
    Subscript,
    Var,
    bare,
    lift,
)

Block = list["Statement"]


class Statement:
    """Every kind has an optional target, an optional value, and blocks. It may be edited."""

    __slots__ = ("target", "value", "blocks", "node", "comment", "successor")

    def __init__(
        self, target: Expr | None, value: Expr | None, blocks: Sequence[Block] = ()
    ) -> None:
        self.target = target
        self.value = value
        self.blocks = list(blocks)
        self.node: Any = None  # what it computes; this package never looks inside
        self.comment = ""
        self.successor: Statement | None = None  # the one that took over its work

    def header(self, names: Names) -> str:
        raise NotImplementedError

    def expressions(self) -> list[Expr]:
        return [expr for expr in (self.value, self.target) if expr is not None]

    def rewrite(self, rule: Callable[[Expr], Expr | None]) -> None:
        """Apply `rule` to this statement's own expressions, not to its blocks."""
        self.value = self.value and self.value.rewrite(rule)
        self.target = self.target and self.target.rewrite(rule)

    def assigned(self) -> list[Var]:
        """The variables that this statement itself binds."""
        target = self.target
        return variables(target) if isinstance(target, Var | Display) else []

    def mutated(self) -> list[Var]:
        """The variable that `x[i] = y` or a bare `x.append(y)` changes."""
        base = self.value if isinstance(self, Evaluate) else self.target
        if not isinstance(base, Attribute | Subscript | Call):
            return []
        while isinstance(base, Attribute | Subscript | Call):
            base = base.parts[0]
        return [base] if isinstance(base, Var) else []

    def read(self) -> list[Var]:
        """The variables that this statement itself reads, once a read."""
        found = variables(self.value) if self.value is not None else []
        if isinstance(self.target, Attribute | Subscript):
            found += variables(self.target)
        return found


class Assign(Statement):
    __slots__ = ()

    def __init__(self, target: Any, value: Any) -> None:
        super().__init__(lift(target), lift(value))

    def header(self, names: Names) -> str:
        assert self.target is not None and self.value is not None
        is_unpacking = isinstance(self.target, Display)
        value = bare(self.value, names) if is_unpacking else self.value.render(names)
        return f"{bare(self.target, names)} = {value}"


class Evaluate(Statement):
    __slots__ = ()

    def __init__(self, value: Expr) -> None:
        super().__init__(None, value)

    def header(self, names: Names) -> str:
        assert self.value is not None
        return self.value.render(names)


class Store(Statement):
    """Sets attributes that no code of the same call reads, so it changes no variable."""

    __slots__ = ()

    def __init__(self, attributes: Sequence[Expr], values: Sequence[Expr]) -> None:
        super().__init__(None, Display(tuple, [*attributes, *values]))

    def header(self, names: Names) -> str:
        assert self.value is not None
        texts = [part.render(names) for part in self.value.parts]
        count = len(texts) // 2
        return f"{', '.join(texts[:count])} = {', '.join(texts[count:])}"


class Return(Statement):
    __slots__ = ()

    def __init__(self, values: Sequence[Expr]) -> None:
        super().__init__(
            None, values[0] if len(values) == 1 else Display(tuple, values)
        )

    def header(self, names: Names) -> str:
        assert self.value is not None
        return f"return {bare(self.value, names)}"


class Raise(Statement):
    __slots__ = ()

    def __init__(self, error: Expr) -> None:
        super().__init__(None, error)

    def header(self, names: Names) -> str:
        assert self.value is not None
        return f"raise {self.value.render(names)}"


class Break(Statement):
    __slots__ = ()

    def __init__(self) -> None:
        super().__init__(None, None)

    def header(self, names: Names) -> str:
        return "break"


class If(Statement):
    __slots__ = ()

    def __init__(self, test: Expr, then: Block, otherwise: Block | None = None) -> None:
        super().__init__(None, test, [then, otherwise or []])

    def header(self, names: Names) -> str:
        assert self.value is not None
        return f"if {self.value.render(names)}:"


class For(Statement):
    __slots__ = ()

    def __init__(self, target: Any, items: Expr, body: Block) -> None:
        super().__init__(lift(target), items, [body])

    def header(self, names: Names) -> str:
        assert self.target is not None and self.value is not None
        return f"for {bare(self.target, names)} in {self.value.render(names)}:"


class While(Statement):
    __slots__ = ()

    def __init__(self, test: Expr, body: Block) -> None:
        super().__init__(None, test, [body])

    def header(self, names: Names) -> str:
        assert self.value is not None
        return f"while {self.value.render(names)}:"


class With(Statement):
    __slots__ = ()

    def __init__(self, manager: Expr, body: Block) -> None:
        super().__init__(None, manager, [body])

    def header(self, names: Names) -> str:
        assert self.value is not None
        return f"with {self.value.render(names)}:"


@dataclass(eq=False)
class Function:
    name: str
    parameters: list[Var]
    body: Block
    returns: Annotation = NONE
    defaults: dict[Var, str] = field(default_factory=dict)  # as source text
    is_variadic: bool = False  # its parameters stand between *args and **kwargs


def walk(block: Iterable[Statement]) -> Iterator[Statement]:
    """Every statement, each before those in its blocks."""
    for statement in block:
        yield statement
        for inner in statement.blocks:
            yield from walk(inner)


def variables(expr: Expr) -> list[Var]:
    """The free variables of `expr` from left to right, once an occurrence."""
    found: list[Var] = []
    pending = [expr]
    while pending:
        expr = pending.pop()
        if type(expr) is Var:
            found.append(expr)
        elif type(expr) is Comprehension:
            element, target, items = expr.parts
            bound = variables(target)
            # Counted twice, since the element is evaluated over and over.
            found += [var for var in variables(element) if var not in bound] * 2
            pending.append(items)
        else:
            pending += expr.parts[::-1]
    return found


def free_variables(block: Block) -> list[Var]:
    """What `block` reads before it has assigned it, in order of first use."""
    free: dict[Var, None] = {}
    bound: set[Var] = set()
    for statement in walk(block):
        free.update((var, None) for var in statement.read() if var not in bound)
        bound.update(statement.assigned())
    return list(free)
