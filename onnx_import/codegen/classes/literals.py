"""Replace the literals in a piece of code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from onnx_import.codegen.naming.arguments import function_literal_names
from onnx_import.codegen.python.expr import (
    Display,
    Expr,
    Literal,
)
from onnx_import.codegen.python.skeleton import Skeleton, is_open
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


def split_sizes(methods: Sequence[Function]) -> None:
    """Make each size in a tuple a literal of its own, where like methods differ in it."""
    columns = zip(*(Skeleton().add_function(method).literals for method in methods))
    names = function_literal_names(methods[0])
    varying = [
        name in ("size", "sizes") and _are_varying_sizes(column)
        for name, column in zip(names, columns)
    ]
    for method in methods if any(varying) else ():
        literals = Skeleton().add_function(method).literals
        split = (
            Display(tuple, [Literal(size, hint="size") for size in x.label])
            if is_split
            else None
            for x, is_split in zip(literals, varying)
        )
        replace_literals(method, split)


def _are_varying_sizes(column: Sequence[Literal]) -> bool:
    values: list[Any] = [
        None if literal.is_default else literal.label for literal in column
    ]
    are_sizes = all(type(v) is tuple and set(map(type, v)) == {int} for v in values)
    return are_sizes and len(set(values)) > 1 and len(set(map(len, values))) == 1
