"""One `__init__` for instances whose children differ."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from onnx_import.codegen.classes.definitions import Instance
from onnx_import.codegen.classes.literals import with_literals
from onnx_import.codegen.naming.arguments import literal_names, qualified
from onnx_import.codegen.python.expr import (
    Attribute,
    Call,
    Expr,
    Literal,
    binary,
    conditional,
)
from onnx_import.codegen.python.skeleton import Skeleton
from onnx_import.codegen.python.statements import Assign
from onnx_import.codegen.python.symbols import SELF, nn
from onnx_import.codegen.state.tree import Module

MAX_PASSED = 2  # children that the caller builds
MAX_CALLS = 2  # of classes, in the constructor of such a child
MAX_BUILT = 6  # different constructors of such a child
MIN_WIDTH = 8

Column = Sequence[Literal]  # one literal of the code, in every instance


@dataclass(eq=False)
class Passed:
    """A child that is built by the caller. No two are equal, so none is ever shared."""

    constructor: Expr | None

    def __repr__(self) -> str:
        return object.__repr__(self)


def _constructors(instance: Instance) -> dict[str, Expr]:
    """By attribute. The numbered children are arguments of the base's `__init__`."""
    statements = instance.functions[0].body
    return {s.target.label if s.target else "": s.value for s in statements if s.value}


def _forms(constructors: Sequence[Expr | None]) -> set[Hashable]:
    return {Skeleton().add_expr(expr).key for expr in constructors if expr}


def children_fit(instances: Sequence[Instance]) -> bool:
    """Whether the first has every child, and few must be left to the caller."""
    module = instances[0].unit
    assert isinstance(module, Module)
    if any(s.blocks for instance in instances for s in instance.functions[0].body):
        return False
    if any(isinstance(i.unit, Module) and i.unit.attached for i in instances):
        return False
    first, *others = found = [_constructors(instance) for instance in instances]
    if any(not other.keys() <= first.keys() for other in others):
        return False
    passed = [name for name in first if len(_forms([f.get(name) for f in found])) > 1]
    absent = [name for name in first if any(name not in other for other in others)]
    for name in passed + absent:
        children = [i.unit.children.get(name) for i in instances]  # type: ignore[union-attr]
        if not name or any(
            c and not (isinstance(c, Module) or c.is_layer) for c in children
        ):
            return False
    for name in passed:
        distinct = {
            Skeleton().add_expr(own.get(name)).exact_key: own.get(name) for own in found
        }
        if len(distinct) > MAX_BUILT or not all(
            _is_short(x) for x in distinct.values() if x
        ):
            return False
    is_hollow = len(passed) == len(module.children) and (
        passed[1:] or not module.class_hint
    )
    return len(passed) <= MAX_PASSED and not is_hollow


def _is_short(constructor: Expr) -> bool:
    """Passing more would build the model in one expression."""
    calls = [part for part in constructor.walk() if isinstance(part, Call)]
    classes = [
        c
        for c in calls
        if c.parts[0].label not in ("range", "Sequential", "ModuleList")
    ]
    is_nested = any(type(x) is Call for call in classes for x in call.parts[1:])
    return len(classes) <= MAX_CALLS and not is_nested


def unify_children(instances: Sequence[Instance]) -> None:
    found = [_constructors(instance) for instance in instances]
    rows = {name: [own.get(name) for own in found] for name in found[0]}
    shared = [row for row in rows.values() if all(row) and len(_forms(row)) == 1]
    known = [column for row in shared for column in literal_columns(row)]
    for name, row in rows.items():
        if len(_forms(row)) > 1:
            rows[name] = list(_passed(name, row))
        elif not all(row):
            choices = zip(*filled(name, row, known))
            rows[name] = [conditional(*choice, nn.Identity()) for choice in choices]
    comments = [s.comment for s in instances[0].functions[0].body]
    for index, instance in enumerate(instances):
        body = instance.functions[0].body
        body[1:] = [
            Assign(Attribute(n, [SELF]), row[index]) for n, row in rows.items() if n
        ]
        for statement, comment in zip(body, comments):
            statement.comment = comment


def literal_columns(row: Sequence[Expr | None]) -> list[Column]:
    return list(zip(*(Skeleton().add_expr(expr).literals for expr in row if expr)))


def _passed(name: str, row: list[Expr | None]) -> list[Expr]:
    literals = [Literal(Passed(expr), is_default=not expr, hint=name) for expr in row]
    return [x if all(row) else binary(x, "or", nn.Identity()) for x in literals]


def filled(
    name: str, row: Sequence[Expr | None], known: list[Column]
) -> tuple[Column, list[Expr]]:
    """For every instance, whether it has the child `name`, and a constructor for that.

    Where there is no child its arguments are free. They are chosen to agree with one of
    the `known` columns, which spares the class a parameter. A size of the child's own is
    0 there, and then serves as the flag.
    """
    template = next(expr for expr in row if expr)
    present = [index for index, expr in enumerate(row) if expr]
    columns: list[Column] = []
    sizes: list[Column] = []
    for literals, hint in zip(literal_columns(row), literal_names(template)):
        own = dict(zip(present, literals))
        if not (column := _agreeing(own, known, len(row))):
            is_size = all(type(x.label) is int and x.label > 0 for x in literals)
            unused = Literal(0 if is_size else literals[0].label)
            values = (own.get(index, unused) for index in range(len(row)))
            column = [
                Literal(x.label, x is unused, qualified(hint, name)) for x in values
            ]
            known.append(column)
            sizes += [column] if is_size else []
        columns.append(column)
    flags = [Literal(bool(expr), is_default=not expr, hint=name) for expr in row]
    constructors = [
        with_literals(template, (column[index] for column in columns))
        for index in range(len(row))
    ]
    return (sizes[0] if sizes else flags), constructors


def _agreeing(own: dict[int, Literal], known: list[Column], count: int) -> Column:
    """A column with these literals that needs no new parameter, or an empty one."""
    first = next(iter(own.values()))
    labels = [repr(literal.label) for literal in own.values()]
    is_fixed = len(set(labels)) == 1
    # A width that one instance has is likely another layer's; a 1 or a 3 is not.
    if not is_fixed or (type(first.label) is int and first.label >= MIN_WIDTH):
        for column in known:
            varies = len({repr(literal.label) for literal in column}) > 1
            if varies and [repr(column[index].label) for index in own] == labels:
                spare = (Literal(x.label, x.is_default) for x in column)
                return [own.get(index, x) for index, x in enumerate(spare)]
    return [own.get(index, first) for index in range(count)] if is_fixed else []
