"""Replace the literals in a piece of code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from onnx_import.codegen.python.expr import (
    Expr,
    Literal,
)
from onnx_import.codegen.python.skeleton import is_open
from onnx_import.codegen.python.statements import Function, walk


def with_literals(expr: Expr, replacements: Iterable[Expr | None]) -> Expr:
    """Replace the open literals in the order of `Expr.walk`; None keeps one."""
    pending = iter(replacements)
    return expr.rewrite(
        lambda e: next(pending) if type(e) is Literal and is_open(e) else None
    )


def replace_literals(function: Function, replacements: Iterator[Expr | None]) -> None:
    for statement in walk(function.body):
        statement.value = statement.value and with_literals(
            statement.value, replacements
        )
        statement.target = statement.target and with_literals(
            statement.target, replacements
        )
