"""One `__init__` for subclasses of nn.Sequential that lack some of the longest's items."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from onnx_import.codegen.classes.children import filled, literal_columns
from onnx_import.codegen.classes.definitions import Instance
from onnx_import.codegen.python.expr import Display, Expr, conditional, starred
from onnx_import.codegen.python.skeleton import Skeleton
from onnx_import.codegen.state.tree import Module

MAX_ITEMS = 8
MAX_ABSENT = 2


def unify_items(instances: Sequence[Instance]) -> None:
    """An absent item is left out, so each of the others keeps its index and its keys."""
    longest = max(instances, key=lambda instance: len(_items(instance)))
    template = [Skeleton().add_expr(item) for item in _items(longest)]
    if len(template) > MAX_ITEMS:
        return
    placed = {i: found for i in instances if (found := _placed(_items(i), template))}
    rows = [
        [own.get(index) for own in placed.values()] for index in range(len(template))
    ]
    known = [column for row in rows if all(row) for column in literal_columns(row)]
    for index, row in enumerate(rows):
        if not all(row):
            flags, items = filled(_item_name(longest, index), row, known)
            choices = zip(flags, items)
            row[:] = [
                starred(conditional(f, Display(list, [x]), Display(list)))
                for f, x in choices
            ]
    for instance, parts in zip(placed, zip(*rows)):
        statement = instance.functions[0].body[0]
        assert statement.value is not None
        statement.value = statement.value.parts[0](*parts)


def _items(instance: Instance) -> tuple[Expr, ...]:
    call = instance.functions[0].body[0].value
    return call.parts[1:] if call else ()


def _placed(items: Sequence[Expr], template: list[Skeleton]) -> dict[int, Expr]:
    """The place of each item, chosen so that as many literals as possible agree."""
    own = [Skeleton().add_expr(item) for item in items]

    def fits(places: tuple[int, ...]) -> bool:
        return all(template[place].key == item.key for place, item in zip(places, own))

    def likeness(places: tuple[int, ...]) -> int:
        pairs = (
            zip(template[p].literals, item.literals) for p, item in zip(places, own)
        )
        return sum(a.is_default == b.is_default for some in pairs for a, b in some)

    if len(template) - len(items) > MAX_ABSENT:
        return {}
    choices = filter(fits, itertools.combinations(range(len(template)), len(items)))
    return dict(zip(max(choices, key=likeness, default=()), items))


def _item_name(longest: Instance, index: int) -> str:
    assert isinstance(longest.unit, Module)
    child = longest.unit.children.get(str(index))
    is_gate = isinstance(child, Module) and child.role == "SqueezeExcite"
    return "se" if is_gate else "extra" if index else "first"
