"""Give the lists in an `__init__` their final form, once no class depends on it."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterator

from onnx_import.codegen.python.annotations import LIST
from onnx_import.codegen.python.expr import (
    Call,
    Comprehension,
    Display,
    Expr,
    Literal,
    Name,
    Starred,
    Var,
    comprehension,
    starred,
)
from onnx_import.codegen.python.skeleton import Skeleton
from onnx_import.codegen.python.statements import Assign, Block, Function

MIN_ROWS = 3
MAX_REPEATS = 4  # equal rows in a table
MAX_CALL = 75  # columns; black gives each argument of a longer one its own line


def tidy_initializer(function: Function) -> None:
    body: Block = []
    for statement in function.body:
        statement.rewrite(lambda expr: _tidied(expr, body))
        body.append(statement)
    function.body = body


def _tidied(expr: Expr, before: Block) -> Expr | None:
    """Tables of settings are added to `before`."""

    def inner(part: Expr) -> Expr:
        return part.rewrite(lambda each: _tidied(each, before))

    if type(expr) is Comprehension and _count(expr) == 1:
        return Display(list, [inner(expr.parts[0])])
    if not any(type(part) is Starred for part in expr.parts):
        return None
    parts: list[Expr] = []
    for form, group in itertools.groupby(expr.parts, _form):
        runs = list(group)
        is_table = form and len(runs) >= MIN_ROWS
        if is_table and any(len(row.render({})) > MAX_CALL for row in _rows(runs)):
            parts.append(starred(_table(runs, before)))
        else:
            parts += map(inner, _unrolled(runs))
    if type(expr) is Display and [type(part) for part in parts] == [Starred]:
        return parts[0].parts[0]
    return expr.with_parts(parts)


def _count(run: Expr) -> int | None:
    """`n` for `item for _ in range(n)`."""
    labels = [part.label for part in run.parts[2].parts] if run.parts[2:] else []
    is_counted = len(labels) == 2 and labels[0] == "range" and type(labels[1]) is int
    return labels[1] if type(run) is Comprehension and is_counted else None


def _unrolled(parts: list[Expr]) -> Iterator[Expr]:
    for part in parts:
        is_single = type(part) is Starred and _count(part.parts[0]) == 1
        yield part.parts[0].parts[0] if is_single else part


def _row(item: Expr) -> Call | None:
    """The call of a generated class with literals, perhaps alone in an nn.Sequential."""
    if not isinstance(item, Call):
        return None
    function, *arguments = item.parts
    if type(function) is Name:
        return item if all(type(x) is Literal for x in arguments) else None
    is_wrapper = function.label == "Sequential" and len(arguments) == 1
    if (
        is_wrapper
        and type(arguments[0]) is Starred
        and _count(arguments[0].parts[0]) == 1
    ):
        return _row(arguments[0].parts[0].parts[0])
    return None


def _form(part: Expr) -> Hashable:
    """Equal for the short runs that can be rows of one table, and None for others."""
    count = _count(part.parts[0]) if type(part) is Starred else None
    if count and count <= MAX_REPEATS and _row(item := part.parts[0].parts[0]):
        return Skeleton().add_expr(item).key
    return None


def _rows(runs: list[Expr]) -> list[Call]:
    repeats = (run.parts[0] for run in runs for _ in range(_count(run.parts[0]) or 0))
    return [row for run in repeats if (row := _row(run.parts[0]))]


def _table(runs: list[Expr], before: Block) -> Expr:
    calls, settings, row = _rows(runs), Var("settings", LIST), Var("row")
    table = Assign(settings, [Display(tuple, call.parts[1:]) for call in calls])
    table.comment = ", ".join(calls[0].label)
    before.append(table)
    unpacked: dict[Expr, Expr] = {calls[0]: calls[0].parts[0](starred(row))}
    item = runs[0].parts[0].parts[0].rewrite(unpacked.get)
    return comprehension(
        item.rewrite(lambda e: _tidied(e, before)), row, settings, tuple
    )
