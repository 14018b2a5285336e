"""What two routines have in common, statement by statement."""

from __future__ import annotations

from onnx_import.codegen.generation.caches import CACHE
from onnx_import.codegen.python.expr import Attribute, Expr, Literal, Var
from onnx_import.codegen.python.statements import Statement, Store
from onnx_import.codegen.state.tree import Routine

Pair = tuple[Expr, Expr]  # of the first routine, and of the second


class Match:
    """Twin statements have the same code, and differ at most in the operands of `choices`.

    Both routines must be free of blocks, and assign no variable twice.
    """

    def __init__(self, first: Routine, second: Routine) -> None:
        self.first, self.second = first, second
        self.twins: dict[Statement, Statement] = {}  # by the second's
        self.same: dict[Var, Var] = {}  # the first's variable for the second's
        self.choices: list[Pair] = []
        self._writers: list[dict[Expr, Statement]] = [
            {var: s for s in routine.body for var in s.assigned()}
            for routine in (first, second)
        ]
        for a, b in zip(*map(_caches, (first, second))):
            self.same[b] = a
        for a, b in zip(*map(_effects, (first, second))):
            self._follow(a, b)
        for a, b in self.choices:
            self._pair_parameters(self._root(a, 0), self._root(b, 1))
        self._add_equal_statements()

    def agree(self, a: Expr, b: Expr) -> bool:
        """Whether two operands are one in the merged code."""
        if isinstance(b, Var):
            return self.same.get(b) is a
        is_alike = type(a) is type(b) and a.label == b.label
        return is_alike and all(map(self.agree, a.parts, b.parts))

    def _follow(self, a: Statement, b: Statement) -> None:
        """Make them twins if their code allows it, and so on for their operands."""
        if (pairs := operand_pairs(a, b)) is None or not self._are_free(a, b):
            return
        self._join(a, b)
        for x, y in pairs:
            if x in self._writers[0] and y in self._writers[1]:
                self._follow(self._writers[0][x], self._writers[1][y])
            self._pair_parameters(x, y)
            if not self.agree(x, y):
                self.choices.append((x, y))

    def _are_free(self, a: Statement, b: Statement) -> bool:
        return b not in self.twins and a not in self.twins.values()

    def _join(self, a: Statement, b: Statement) -> None:
        self.twins[b] = a
        self.same.update(zip(b.assigned(), a.assigned()))

    def _pair_parameters(self, a: Expr, b: Expr) -> None:
        if not (isinstance(a, Var) and isinstance(b, Var)):
            return
        are_taken = b in self.same or a in self.same.values()
        are_parameters = a in self.first.parameters and b in self.second.parameters
        if are_parameters and not are_taken and a.annotation == b.annotation:
            self.same[b] = a

    def _root(self, operand: Expr, side: int) -> Expr:
        """What it is made from, by first operands."""
        while (writer := self._writers[side].get(operand)) and writer.read():
            operand = writer.read()[0]
        return operand

    def _add_equal_statements(self) -> None:
        """Those that lead only to a choice, such as the new keys."""
        for b in self.second.body:
            for a in self.first.body:
                pairs = operand_pairs(a, b) if self._are_free(a, b) else None
                if pairs is not None and all(self.agree(*pair) for pair in pairs):
                    self._join(a, b)


def _caches(routine: Routine) -> list[Var]:
    return [var for var in routine.parameters if var.annotation == CACHE]


def _effects(routine: Routine) -> list[Statement]:
    return [routine.body[-1], *(s for s in routine.body if type(s) is Store)]


def is_operand(expr: Expr) -> bool:
    """A variable, a state in the cache, or the None for an argument that is not needed."""
    if type(expr) is Attribute:
        is_cache = isinstance(expr.parts[0], Var) and expr.parts[0].annotation == CACHE
        return is_cache and expr.label.startswith("past_")
    return type(expr) is Var or (type(expr) is Literal and expr.hint == "unused")


def operand_pairs(a: Statement, b: Statement) -> list[Pair] | None:
    """None unless the two are the same code apart from their operands."""
    assert a.value is not None and b.value is not None
    if type(a) is not type(b) or type(a.target) is not type(b.target):
        return None
    if len(a.assigned()) != len(b.assigned()):
        return None
    pairs, pending = [], [(a.value, b.value)]
    while pending:
        x, y = pending.pop()
        if is_operand(x) and is_operand(y):
            pairs.append((x, y))
        elif type(x) is not type(y) or len(x.parts) != len(y.parts):
            return None
        elif x.label != y.label or repr(x.label) != repr(y.label):  # 1 is not 1.0
            return None
        else:
            pending += reversed([*zip(x.parts, y.parts)])
    return pairs
