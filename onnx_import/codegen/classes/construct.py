"""The `__init__` of a module instance, and the containers that need no class."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from onnx_import.codegen.classes.definitions import Instance
from onnx_import.codegen.classes.literals import with_literals
from onnx_import.codegen.naming.arguments import literal_names
from onnx_import.codegen.python.annotations import INT
from onnx_import.codegen.python.expr import (
    Attribute,
    Call,
    Code,
    Display,
    Expr,
    Literal,
    Name,
    Var,
    comprehension,
    starred,
)
from onnx_import.codegen.python.skeleton import Skeleton
from onnx_import.codegen.python.statements import (
    Assign,
    Evaluate,
    For,
    Function,
    Return,
    Statement,
    walk,
)
from onnx_import.codegen.python.symbols import SELF, nn
from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import Item, Module, Routine

Constructors = Mapping[Module | Routine, Expr]
MIN_RANGE = 4
MAX_ARGUMENTS = 7
_BASE_INIT = Attribute("__init__", [Name("super")()])


def container(module: Module, made: Constructors) -> Expr | None:
    """An nn.ModuleList or nn.Sequential, if that is all the module is."""
    if module.length is None or not (_is_chain(module) or not module.routines):
        return None
    if not module.routines:
        return nn.ModuleList(_list(module, made))
    return nn.Sequential(*_spread(module, made))


def sequential_initializer(plain: Expr) -> Function | None:
    """The `__init__` of a subclass that spells out an nn.Sequential, if that is long."""
    function, *layers = plain.parts
    is_long = sum(part.label != "Identity" for part in map(_class_of, layers)) > 1
    if function.label != "Sequential" or not is_long:
        return None
    return Function("__init__", [], [Evaluate(_BASE_INIT(*layers))])


def is_worth_a_class(sequentials: list[Instance], *, are_bodies: bool) -> bool:
    """One that is rare, or would take many arguments, is spelled out where it is used.

    Those in a list may take more, as they will form a table.
    """
    columns = zip(*(instance.skeleton().literals for instance in sequentials))
    values = {tuple(repr(literal.label) for literal in column) for column in columns}
    modules = [each.unit for each in sequentials if isinstance(each.unit, Module)]
    is_listed = are_bodies or all(module.path[-1].isdigit() for module in modules)
    is_short = sum(len(set(column)) > 1 for column in values) <= MAX_ARGUMENTS
    return len(sequentials) > 2 and (is_short or is_listed)


def _class_of(item: Expr) -> Expr:
    """`nn.ReLU` for `nn.ReLU()`, also in a comprehension."""
    while item.parts and not isinstance(item, Attribute):
        item = item.parts[0]
    return item


def defer_to_sequential(module: Module) -> None:
    """Let a chain that needs a forward() of its own, for its signature, call the base's."""
    if _is_chain(module):
        routine = module.routines[0]
        call = Return([Name("super")().forward(*routine.parameters)])
        for statement in routine.body:
            statement.successor = call
        routine.body[:] = [call]


def _is_chain(module: Module) -> bool:
    """Whether the module only passes one value through its numbered children in turn."""
    if module.length is None or len(module.routines) != 1:
        return False
    routine = module.routines[0]
    *steps, last = routine.body
    if len(routine.parameters) != 1 or len(steps) != len(module.children):
        return False
    value: Expr | None = routine.parameters[0]
    for index, step in zip(sorted(map(int, module.children)), steps):
        call = step.value
        if not (type(step) is Assign and isinstance(call, Call) and not call.label):
            return False
        layer, *arguments = call.parts
        is_child = type(layer) is Item and layer.parts[0] is SELF
        if not (is_child and layer.label.index == index and arguments == [value]):
            return False
        value = step.target
    return last.value is value


def initializer(module: Module, made: Constructors) -> Function:
    numbered = any(name.isdigit() for name in module.children)
    items = _spread(module, made) if numbered else []
    function = Function("__init__", [], [Evaluate(_BASE_INIT(*items))])
    if loop := _counted_children(module, made):
        function.body.append(loop)
    for name, child in () if loop else module.children.items():
        if not (name.isdigit() or isinstance(child, Member) and child.is_attached):
            statement = Assign(Attribute(name, [SELF]), _constructor(child, made))
            statement.comment = child.comment if isinstance(child, Member) else ""
            function.body.append(statement)
    for path, member in module.attached.items():
        function.body.append(Assign(module.access(path), member.init))
    return function


def _counted_children(module: Module, made: Constructors) -> Statement | None:
    """A loop that adds `layer1`, `layer2` and so on, if the code calls none by name."""
    prefix = next(iter(module.children), "").removesuffix("1")
    names = [f"{prefix}{index + 1}" for index in range(len(module.children))]
    if len(names) < MIN_RANGE or names != list(module.children):
        return None
    statements = walk(s for routine in module.routines for s in routine.body)
    parts = (part for s in statements for e in s.expressions() for part in e.walk())
    if any(type(part) is Attribute and part.label in module.children for part in parts):
        return None
    items = [_constructor(child, made) for child in module.children.values()]
    if (varied := varied_items(items)) is None or not module.routines:
        return None
    item, var, values = varied.parts
    index = Var("i", INT)
    name = Literal(prefix, hint="prefix") + Name("str")(index)
    numbered = Name("enumerate")(values, start=1)
    return For((index, var), numbered, [Evaluate(SELF.add_module(name, item))])


def _constructor(child: Module | Member, made: Constructors) -> Expr:
    return child.init if isinstance(child, Member) else made[child]


def _spread(module: Module, made: Constructors) -> Sequence[Expr]:
    items = _list(module, made)
    return items.parts if isinstance(items, Display) else [starred(items)]


def _list(module: Module, made: Constructors) -> Expr:
    """The numbered children, with a comprehension for each run of like ones."""
    children = {int(name): c for name, c in module.children.items() if name.isdigit()}
    items = [
        _constructor(children[index], made) if index in children else nn.Identity()
        for index in range(max(children) + 1)
    ]

    def exact(item: Expr) -> Hashable:
        return Skeleton().add_expr(item).exact_key

    singles = {_constructor(c, made) for c in children.values() if _layer_count(c) == 1}
    runs = [list(run) for _, run in itertools.groupby(items, exact)]
    if len(runs) > 2 and (varied := varied_items(items)):
        return varied
    if len(runs) > 1:
        # Two layers may be alike by chance, and then their list is unlike its twins.
        pairs = (
            [[x] for x in r] if len(r) == 2 and r[0] in singles else [r] for r in runs
        )
        runs = [run for some in pairs for run in some]
    # Even one item is a run, so that stages of any depth are alike. `tidy` undoes that.
    parts = [
        comprehension(run[0], Var(), Name("range")(len(run)), tuple) for run in runs
    ]
    return parts[0] if len(runs) == 1 else Display(list, [*map(starred, parts)])


def _layer_count(child: Module | Member) -> int:
    if isinstance(child, Member):
        return 1 if child.weights else 0
    return sum(member.hint != "bn" for _, member in child.members() if member.weights)


def varied_items(items: list[Expr]) -> Expr | None:
    """`Block(size) for size in (...)`, if the items differ in one number only."""
    skeletons = [Skeleton().add_expr(item) for item in items]
    if len({skeleton.key for skeleton in skeletons}) > 1:
        return None
    columns = [
        tuple(literal.label for literal in column)
        for column in zip(*(skeleton.literals for skeleton in skeletons))
    ]
    varying = {i: c for i, c in enumerate(columns) if len(set(map(repr, c))) > 1}
    if len(set(map(repr, varying.values()))) != 1:
        return None
    first = next(iter(varying))
    if any(isinstance(value, Code) for value in varying[first]):
        return None
    var = Var(literal_names(items[0])[first])
    replacements = (var if i in varying else None for i in range(len(columns)))
    return comprehension(
        with_literals(items[0], replacements),
        var,
        _sequence(varying[first], var),
        tuple,
    )


def _sequence(values: tuple[Any, ...], var: Var) -> Expr:
    """A range, if the values are evenly spaced and more than a few."""
    if len(values) >= MIN_RANGE and all(type(value) is int for value in values):
        start, step = values[0], values[1] - values[0]
        stop = start + step * len(values)
        if step and values == tuple(range(start, stop, step)):
            unit = var.hint = var.hint.rpartition("_")[2]
            bounds = (
                Literal(start, hint=f"in_{unit}"),
                Literal(stop, hint=f"out_{unit}"),
            )
            return Name("range")(*bounds, Literal(step, hint="growth"))
    return Literal(values)
