"""Match a forward() to a longer one, which has steps that it lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from onnx_import.codegen.hierarchy.discover.sequential import as_layer
from onnx_import.codegen.lower.nodes import ChannelsLast
from onnx_import.codegen.naming.roles import (
    Step,
    is_activation,
    is_residual_sum,
    step_of,
)
from onnx_import.codegen.python.expr import Attribute, Call, Var
from onnx_import.codegen.python.skeleton import Skeleton
from onnx_import.codegen.python.statements import Assign, Function, Statement, walk
from onnx_import.codegen.python.symbols import SELF


@dataclass
class Alignment:
    # For each statement of the longer function: the index of its match in the shorter.
    matches: list[int | None] = field(default_factory=list)
    # For the result of each statement without a match: the operand that stands in for it.
    passed: dict[Var, Var] = field(default_factory=dict)


def occurrences(statement: Statement) -> list[Var]:
    exprs = (expr for inner in walk([statement]) for expr in inner.expressions())
    return [part for expr in exprs for part in expr.walk() if type(part) is Var]


def called_child(statement: Statement) -> str:
    """`name` for `y = self.name(x)`."""
    call = statement.value
    if isinstance(call, Call) and [type(part) for part in call.parts] == [
        Attribute,
        Var,
    ]:
        return call.parts[0].label if call.parts[0].parts[0] is SELF else ""
    return ""


def is_plain_activation(statement: Statement) -> bool:
    return is_activation(statement) and as_layer(statement) is not None


def flag_name(statement: Statement) -> str:
    """For the argument that turns a weightless step on, if it can be one."""
    if is_residual_sum(statement):
        return "residual"
    if len(occurrences(statement)) != 2:
        return ""
    if isinstance(statement.node, ChannelsLast):
        return "channels_last"
    return {Step.POOL: "pool", Step.PAD: "pad"}.get(step_of(statement.node), "")


def _form(statement: Statement) -> Hashable:
    if is_plain_activation(statement):
        return Step.ACTIVATION
    tokens = Skeleton().add_statements([statement]).tokens
    return tuple(Var if type(token) is int else token for token in tokens)


def align(longer: Function, shorter: Function, absent: set[str]) -> Alignment | None:
    """None unless `longer`, with some steps passed over, is wired as `shorter` is.

    `absent` are the children that only `longer` has.
    """
    signatures = [
        (f.returns, [v.annotation for v in f.parameters]) for f in (longer, shorter)
    ]
    if signatures[0] != signatures[1]:
        return None
    writes = Counter(v for s in walk(longer.body) for v in s.assigned() + s.mutated())
    writes.update(longer.parameters)
    twins = dict(zip(longer.parameters, shorter.parameters))
    age = dict.fromkeys(longer.parameters, -1)
    same_as: dict[Var, Var] = {}
    result, index = Alignment(), 0
    for position, statement in enumerate(longer.body):
        if index < len(shorter.body) and _form(statement) == _form(shorter.body[index]):
            for var, twin in zip(
                occurrences(statement), occurrences(shorter.body[index])
            ):
                if twins.setdefault(same_as.get(var, var), twin) is not twin:
                    return None
                age.setdefault(var, position)
            result.matches.append(index)
            index += 1
            continue
        is_optional = (
            called_child(statement) in absent
            or is_plain_activation(statement)
            or flag_name(statement)
        )
        target = statement.target
        if not (is_optional and type(statement) is Assign and isinstance(target, Var)):
            return None
        if any(writes[var] != 1 for var in occurrences(statement)):
            return None
        ages = {var: age[same_as.get(var, var)] for var in statement.read()}
        operand = max(ages, key=ages.__getitem__)
        result.passed[target], same_as[target] = operand, same_as.get(operand, operand)
        result.matches.append(None)
    is_one_to_one = len(set(twins.values())) == len(twins)
    return result if index == len(shorter.body) and is_one_to_one else None
