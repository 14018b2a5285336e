"""Compare code apart from its variables' identities and its numbers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

from onnx_import.codegen.python.expr import Expr, Literal, Var
from onnx_import.codegen.python.statements import Function, Statement


def is_open(literal: Literal) -> bool:
    """Whether a literal may differ. An axis that is skipped or added may not."""
    return literal.label is not None and literal.label is not Ellipsis


class Skeleton:
    """Equal `key`s mean the same code, except perhaps for `literals`."""

    def __init__(self) -> None:
        self.tokens: list[object] = []
        self.literals: list[Literal] = []
        self.variables: dict[Var, int] = {}

    @property
    def key(self) -> Hashable:
        return tuple(self.tokens)

    @property
    def exact_key(self) -> Hashable:
        return self.key, tuple(repr(literal.label) for literal in self.literals)

    def label(self, expr: Expr) -> Hashable:
        return expr.label

    def add_expr(self, expr: Expr | None) -> Skeleton:
        tokens = self.tokens
        for part in expr.walk() if expr is not None else ():
            if type(part) is Var:
                tokens.append(self.variables.setdefault(part, len(self.variables)))
            elif type(part) is Literal and is_open(part):
                tokens.append(Literal)
                self.literals.append(part)
            else:
                tokens.append((type(part), self.label(part), len(part.parts)))
        return self

    def add_statements(self, block: Iterable[Statement]) -> Skeleton:
        for statement in block:
            self.tokens.append(type(statement))
            self.add_expr(statement.value).add_expr(statement.target)
            for inner in statement.blocks:
                self.add_statements(inner).tokens.append(None)
        return self

    def add_function(self, function: Function) -> Skeleton:
        self.tokens.append((function.returns, len(function.parameters)))
        for var in function.parameters:
            self.add_expr(var).tokens.append(var.annotation)
        return self.add_statements(function.body)


class _Shape(Skeleton):
    def label(self, expr: Expr) -> Hashable:
        label: Any = expr.label
        if isinstance(label, str | tuple | type):
            return label
        return getattr(
            label, "hint", None
        )  # what kind of thing a placeholder stands for


def statement_shape(statement: Statement) -> Hashable:
    """What a statement does, whatever it does it to."""
    return _Shape().add_statements([statement]).key
