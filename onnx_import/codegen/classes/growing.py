"""Write a loop for modules whose results all join one list, which is then concatenated."""

from __future__ import annotations

import itertools
from collections import Counter

from onnx_import.codegen.naming.hints import item_hint
from onnx_import.codegen.python.annotations import MODULE, TENSOR, list_of
from onnx_import.codegen.python.expr import Attribute, Call, Display, Expr, Name, Var
from onnx_import.codegen.python.skeleton import Skeleton
from onnx_import.codegen.python.statements import (
    Assign,
    Block,
    Evaluate,
    For,
    Statement,
    walk,
)
from onnx_import.codegen.python.symbols import SELF
from onnx_import.codegen.state.tree import Item, Module, Routine
from onnx_import.ir.nodes.slicing import Concat

Makers = dict[Expr | None, Statement]  # the statement that assigns each variable


def grow_lists(routine: Routine) -> None:
    joins = [statement for statement in routine.body if len(_joined(statement)) > 2]
    if not joins or routine.module is None:
        return
    statements = list(walk(routine.body))
    writes = Counter(v for s in statements for v in s.assigned() + s.mutated())
    reads = Counter(var for statement in statements for var in statement.read())
    makers: Makers = {s.target: s for s in routine.body if type(s) is Assign}
    replaced: dict[Statement, Block] = {}
    for join in reversed(joins):
        if join not in replaced and all(writes[var] <= 1 for var in join.read()):
            replaced |= _rolled(join, routine.module, makers, reads)
    routine.body[:] = [new for s in routine.body for new in replaced.get(s, [s])]


def _joined(statement: Statement | None) -> tuple[Expr, ...]:
    if statement and isinstance(statement.node, Concat) and statement.value:
        for part in statement.value.parts[1:2]:
            if isinstance(part, Display) and all(type(x) is Var for x in part.parts):
                return part.parts
    return ()


def _rolled(
    join: Statement,
    module: Module,
    makers: Makers,
    reads: Counter[Var],
) -> dict[Statement, Block]:
    """What replaces each statement; nothing if the list does not grow by one rule."""
    items = _joined(join)
    last_first = (makers.get(item) for item in reversed(items[1:]))
    calls = [call for call in itertools.takewhile(_calls_child, last_first) if call][
        ::-1
    ]
    values = [call.value for call in calls if call.value]
    layers = (
        _whole_list([value.parts[0] for value in values], module) if values else None
    )
    if layers is None:
        return {}
    start = len(items) - len(calls)
    features, layer = Var("features", list_of(TENSOR)), Var(item_hint(layers), MODULE)
    operands = [value.parts[1] for value in values]
    gathers = [makers.get(operand) for operand in operands]
    if operands == list(items[start - 1 : -1]):
        operand, dropped = features[Name("-1")], calls
    elif all(
        (x,) == items[:end] or _is_joined(gather, items[:end], join)
        for end, (x, gather) in enumerate(zip(operands, gathers), start)
    ):
        operand = _with_list(join, features)
        dropped = calls + [g for g, x in zip(gathers, operands) if g and x not in items]
    else:
        return {}
    inside = Counter(var for s in [*dropped, join] for var in s.read())
    if any(reads[var] != inside[var] for s in dropped for var in s.assigned()):
        return {}
    step = Evaluate(features.append(layer(operand)))
    for statement in dropped:
        statement.successor = step
    first = Assign(features, Display(list, items[:start]))
    join.value = _with_list(join, features)
    return {s: [] for s in dropped} | {join: [first, For(layer, layers, [step]), join]}


def _calls_child(statement: Statement | None) -> bool:
    call = statement and statement.value
    if not isinstance(call, Call) or len(call.parts) != 2 or call.label:
        return False
    callee = call.parts[0]
    return type(callee) is Item or (
        type(callee) is Attribute and callee.parts[0] is SELF
    )


def _whole_list(callees: list[Expr], module: Module) -> Expr | None:
    """What iterates over just these modules, in this order."""
    if [callee.label for callee in callees] == list(module.children) and callees[1:]:
        return SELF.children()
    positions = [(index, len(callees)) for index in range(len(callees))]
    holders = {Skeleton().add_expr(callee.parts[0]).key for callee in callees}
    is_whole = [callee.label for callee in callees] == positions and len(holders) == 1
    return callees[0].parts[0] if is_whole else None


def _is_joined(
    gather: Statement | None, items: tuple[Expr, ...], like: Statement
) -> bool:
    if gather is None or _joined(gather) != items:
        return False
    return len({s.node.output.axis(s.node.axis) for s in (gather, like)}) == 1


def _with_list(join: Statement, features: Var) -> Expr:
    assert join.value is not None
    function, _, *others = join.value.parts
    return join.value.with_parts([function, features, *others])
