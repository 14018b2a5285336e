"""One forward() for a layer that two decoders run, the first without a past.

Each statement of either routine stays. Those that only one has go into the branches of
an `if`, which asks the layer's cache whether it has a past.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping

from onnx_import.codegen.generation.caches import CACHE
from onnx_import.codegen.generation.matching import (
    Match,
    Pair,
    is_operand,
    operand_pairs,
)
from onnx_import.codegen.python.annotations import NONE, TENSOR, union
from onnx_import.codegen.python.expr import (
    Attribute,
    Comprehension,
    Expr,
    Literal,
    Name,
    Var,
    negation,
)
from onnx_import.codegen.python.statements import (
    Assign,
    Block,
    If,
    Statement,
    variables,
    walk,
)
from onnx_import.codegen.state.tree import Routine

_UNUSED = Literal(None, hint="unused")


def merge_methods(first: Routine, later: Routine) -> None:
    """`first` must start every cache empty, and `later` must fill it."""
    calls = {
        callee: call
        for root in (first, later)
        for routine in root.walk()
        for call, callee in routine.calls.items()
    }
    of_first = set(first.walk())
    for second in list(later.walk())[:-1]:
        match second.module and second.module.routines:
            case [a, b] if (a in of_first) != (b in of_first):
                own = a if b is second else b
                if _is_straight(own) and _is_straight(second):
                    _Merger(Match(own, second)).merge(calls[own], calls[second])


def _is_straight(routine: Routine) -> bool:
    assigned = [*routine.parameters, *(v for s in routine.body for v in s.assigned())]
    parts = (p for s in routine.body for e in s.expressions() for p in e.walk())
    return (
        not any(s.blocks or s.mutated() for s in routine.body)
        and len(assigned) == len(set(assigned))
        and not any(type(part) is Comprehension for part in parts)
    )


class _Merger:
    def __init__(self, match: Match) -> None:
        self.match, self.first, self.second = match, match.first, match.second
        self.twins = {a: b for b, a in match.twins.items()}
        self.only_first = [s for s in self.first.body if s not in self.twins]
        self.only_second = [s for s in self.second.body if s not in match.twins]
        # For each statement that needs the `if`, the choice for each of its operands.
        self.after: dict[Statement, list[Pair | None]] = {}
        self.late: set[Var] = set()
        for a in filter(self.twins.__contains__, self.first.body):
            pairs = operand_pairs(a, self.twins[a]) or ()
            choices = [None if self._is_settled(x, y) else (x, y) for x, y in pairs]
            is_changed = any(choices) or any(x is _UNUSED for x, _ in pairs)
            if is_changed or self.late.intersection(a.read()) or not a.assigned():
                self.after[a] = choices
                self.late.update(a.assigned())

    def _is_settled(self, a: Expr, b: Expr) -> bool:
        """A parameter that only one has needs no choice: the other is passed None."""
        if b is _UNUSED and a in self.first.parameters:
            return a not in self.match.same.values()
        if a is _UNUSED and b in self.second.parameters:
            return b not in self.match.same
        return self.match.agree(a, b)

    def _shared(self, expr: Expr) -> Expr:
        """The second's code with the first's variables, where both have them."""
        return expr.rewrite(_renaming(self.match.same))

    def _condition(self) -> Expr | None:
        parts = (p for s in self.second.body for e in s.expressions() for p in e.walk())
        for part in parts:
            if type(part) is Attribute and is_operand(part):
                return Name("hasattr")(self._shared(part.parts[0]), part.label)
        return None

    def merge(self, *calls: Statement) -> None:
        """Rewrite both routines and their `calls`, unless they are too different."""
        first, second = self.first, self.second
        choices = [choice for some in self.after.values() for choice in some if choice]
        needed = [var for s in self.only_first for var in s.read()]
        same = self.match.same
        needed += [same.get(var, var) for s in self.only_second for var in s.read()]
        needed += [
            v for a, b in choices for v in variables(a) + variables(self._shared(b))
        ]
        branches = choices or self.only_first or self.only_second
        condition = self._condition() if branches else None
        if (
            first.body[-1] not in self.twins
            or (branches and condition is None)
            or self.late.intersection(needed)
            or not first.calls.keys() <= self.twins.keys()
            or not second.calls.keys() <= self.match.twins.keys()
        ):
            return
        before = [s for s in first.body if s in self.twins and s not in self.after]
        for statement in self.only_second:
            statement.rewrite(_renaming(self.match.same))
        self._choose()
        body: Block = [*before, *self.after]
        if condition is not None and self.only_second:
            body.insert(len(before), If(condition, self.only_second, self.only_first))
        elif condition is not None:
            body.insert(len(before), If(negation(condition), self.only_first))
        self._share_parameters(*calls, body=body)
        first.body[:] = body
        self._copy_to_second()

    def _choose(self) -> None:
        """Let the branches leave each operand that differs in one variable."""
        pairs = {
            statement: [
                (a, self._shared(b)) for a, b in operand_pairs(statement, twin) or ()
            ]
            for statement, twin in self.twins.items()
            if statement in self.after
        }
        read = {pair for some in pairs.values() for pair in some}
        chosen: dict[Pair, Var] = {}
        for statement, choices in self.after.items():
            operands: list[Expr] = []
            for pair, choice in zip(pairs[statement], choices):
                if choice and pair not in chosen:
                    busy = {operand for other in read - {pair} for operand in other}
                    chosen[pair] = self._variable(pair, busy)
                is_unused = pair[0] is _UNUSED
                operands.append(chosen[pair] if choice else pair[is_unused])
            _replace_operands(statement, operands)
        for side, branch in enumerate((self.only_first, self.only_second)):
            _leave_in({var: pair[side] for pair, var in chosen.items()}, branch)

    def _variable(self, pair: Pair, busy: set[Expr]) -> Var:
        """One of the two, if both branches may assign it and nothing else needs it."""
        named = [operand for operand in pair if isinstance(operand, Var)]
        for var in named:
            if var in self.match.same.values() and var not in busy:
                return var
        hint = next((var.hint for var in named if var.hint), "")
        return Var(hint, named[0].annotation if named else TENSOR)

    def _share_parameters(self, *calls: Statement, body: Block) -> None:
        first, second, same = self.first, self.second, self.match.same
        names = [first.parameters, [same.get(var, var) for var in second.parameters]]
        parameters = sorted(
            dict.fromkeys([*names[0], *names[1]]), key=lambda v: v.annotation == CACHE
        )
        for call, routine, own in zip(calls, (first, second), names):
            assert call.value is not None
            function, *arguments = call.value.parts
            passed = dict(zip(own, arguments, strict=True))
            routine.arguments = [passed.get(var, _UNUSED) for var in parameters]
            instance = function if routine.name == "forward" else function.parts[0]
            routine.name, call.value = "forward", instance(*routine.arguments)
        # The caller has variables of the same identity, which are never None there.
        optional = {
            var: Var(var.hint, union([var.annotation, NONE]))
            for var in parameters
            if not all(var in own for own in names)
        }
        for statement in walk(body):
            statement.rewrite(_renaming(optional))
        first.parameters = [optional.get(var, var) for var in parameters]

    def _copy_to_second(self) -> None:
        """Equal routines become one method."""
        first, second = self.first, self.second
        second.body[:] = [copy.copy(statement) for statement in first.body]
        second.parameters, second.results = [*first.parameters], [*first.results]
        for original, twin in zip(first.body, second.body):
            twin.blocks = [[*map(copy.copy, block)] for block in original.blocks]
            if replaced := self.twins.get(original):
                replaced.successor = twin
                if replaced in second.calls:
                    second.calls[twin] = second.calls.pop(replaced)


def _leave_in(sources: dict[Var, Expr], branch: Block) -> None:
    """End `branch` with these assignments. What it computes takes its new name at once."""
    sources = {var: source for var, source in sources.items() if source is not var}
    for var, source in list(sources.items()):
        index = next((i for i, s in enumerate(branch) if source in s.assigned()), None)
        if index is None or [*sources.values()].count(source) > 1:
            continue
        if not any(var in statement.read() for statement in branch[index + 1 :]):
            for statement in branch[index:]:
                statement.rewrite({source: var}.get)
            del sources[var]
    if len(sources) > 1:
        branch.append(Assign(tuple(sources), tuple(sources.values())))
    else:
        branch += (Assign(var, source) for var, source in sources.items())


def _replace_operands(statement: Statement, operands: list[Expr]) -> None:
    assert statement.value is not None
    remaining = iter(operands)
    statement.value = statement.value.rewrite(
        lambda expr: next(remaining) if is_operand(expr) else None
    )


def _renaming(names: Mapping[Var, Var]) -> Callable[[Expr], Expr | None]:
    return lambda expr: names.get(expr) if isinstance(expr, Var) else None
