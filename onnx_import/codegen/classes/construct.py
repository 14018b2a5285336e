"""The `__init__` of a module instance, and the containers that need no class."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Mapping, Sequence

from onnx_import.codegen.classes.literals import with_literals
from onnx_import.codegen.naming.arguments import literal_names
from onnx_import.codegen.python.expr import (
    Attribute,
    Call,
    Display,
    Expr,
    Name,
    Var,
    comprehension,
    starred,
)
from onnx_import.codegen.python.skeleton import Skeleton
from onnx_import.codegen.python.statements import Assign, Evaluate, Function, Return
from onnx_import.codegen.python.symbols import SELF, nn
from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import Item, Module, Routine

Constructors = Mapping[Module | Routine, Expr]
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
    if (
        function.label != "Sequential"
        or sum(type(layer) is Call for layer in layers) < 2
    ):
        return None
    return Function("__init__", [], [Evaluate(_BASE_INIT(*layers))])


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
    for name, child in module.children.items():
        if not name.isdigit():
            statement = Assign(Attribute(name, [SELF]), _constructor(child, made))
            statement.comment = child.comment if isinstance(child, Member) else ""
            function.body.append(statement)
    return function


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

    runs = [list(run) for _, run in itertools.groupby(items, exact)]
    if len(runs) > 2 and (varied := _varied(items)):
        return varied
    parts = [
        comprehension(run[0], Var(), Name("range")(len(run)), tuple)
        if run[1:]
        else run[0]
        for run in runs
    ]
    if len(runs) == 1 < len(items):
        return parts[0]
    return Display(list, [starred(p) if run[1:] else p for p, run in zip(parts, runs)])


def _varied(items: list[Expr]) -> Expr | None:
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
    var = Var(literal_names(items[0])[first])
    replacements = (var if i in varying else None for i in range(len(columns)))
    return comprehension(
        with_literals(items[0], replacements), var, varying[first], tuple
    )
