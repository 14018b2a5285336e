"""Move values that are used once into the statement that uses them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from onnx_import.codegen.python.annotations import INT
from onnx_import.codegen.python.expr import Attribute, Call, Expr, Name, Var
from onnx_import.codegen.python.lines import INDENT, LINE_LENGTH
from onnx_import.codegen.python.statements import (
    Assign,
    Block,
    Function,
    Statement,
    While,
    variables,
    walk,
)

MAX_OVERTAKEN = 4
MAX_ON_A_LINE = LINE_LENGTH // len("x, ")  # operands
MAX_SIZE_DELAY = 3  # statements
MAX_NESTED_CALLS = 2  # f(g(x)) reads well; a third level wants a name


def inline(
    function: Function, depth: int, ends_line: Callable[[Statement], bool]
) -> None:
    """`depth` is the body's indentation level.

    A statement that `ends_line` stays with the layer before it, and not with the next.
    """
    _Inliner(function, ends_line).inline_block(function.body, depth)


class _Widths(dict[Var, str]):
    """Stand-ins for the names, which are chosen later."""

    def get(self, var: Var, default: object = None) -> str:  # type: ignore[override]
        return var.hint or ("x" if var in self else "name")


class _Inliner:
    def __init__(
        self, function: Function, ends_line: Callable[[Statement], bool]
    ) -> None:
        self.ends_line = ends_line
        self.widths = _Widths.fromkeys(function.parameters, "")
        self.reads: Counter[Var] = Counter()
        self.writes = Counter(function.parameters)
        for statement in walk(function.body):
            self.reads.update(statement.read())
            self.writes.update(statement.assigned() + statement.mutated())

    def inline_block(self, block: Block, depth: int) -> None:
        pending: dict[Var, Statement] = {}
        volatile: list[Var] = []  # pending values that read a variable which changes
        moved: set[Statement] = set()
        sizes: list[tuple[int, Var]] = []
        for index, statement in enumerate(block):
            # Reading a size late would keep its tensor alive, and its name taken.
            while sizes and sizes[0][0] < index - MAX_SIZE_DELAY:
                pending.pop(sizes.pop(0)[1], None)
            if not isinstance(statement, While):
                self._absorb(
                    statement, pending, moved, LINE_LENGTH - depth * len(INDENT)
                )
            for inner in statement.blocks:
                self.inline_block(inner, depth + 1)
            changed = statement.assigned() + statement.mutated()
            if statement.blocks or any(self.writes[var] > 1 for var in changed):
                for var in volatile:
                    pending.pop(var, None)
                volatile.clear()
            if type(statement) is Assign and isinstance(statement.target, Var):
                var = statement.target
                if self.reads[var] == 1 == self.writes[var]:
                    pending[var] = statement
                    is_rebound = any(v.hint in ("", "x") for v in statement.read())
                    if var.annotation == INT and is_rebound:
                        sizes.append((index, var))
                    if any(self.writes[other] > 1 for other in statement.read()):
                        volatile.append(var)
        block[:] = self._in_order_of_beginning(block, moved)

    def _in_order_of_beginning(self, block: Block, moved: set[Statement]) -> Block:
        """Move a merged statement up to its first layer, past a few independent others."""
        began = {statement: index for index, statement in enumerate(block)}
        kept: Block = []
        for statement in block:
            if statement in moved:
                successor = statement.successor
                assert successor is not None
                if _calls_layer(statement.value):
                    began[successor] = min(began[successor], began[statement])
                continue
            place = len(kept)
            while (
                place > max(len(kept) - MAX_OVERTAKEN, 0)
                and began[kept[place - 1]] > began[statement]
                and self._may_swap(kept[place - 1], statement)
            ):
                place -= 1
            kept.insert(place, statement)
        return kept

    def _may_swap(self, first: Statement, second: Statement) -> bool:
        both = (first, second)
        return (
            all(type(s) is Assign and isinstance(s.target, Var) for s in both)
            and all(self.writes[v] == 1 for s in both for v in s.read() + s.assigned())
            and first.target not in second.read()
        )

    def _absorb(
        self,
        statement: Statement,
        pending: dict[Var, Statement],
        moved: set[Statement],
        width: int,
    ) -> None:
        operands = {
            var: source.value
            for var in (variables(statement.value) if statement.value else ())
            if (source := pending.get(var)) and not _buries(statement, var, source)
            if not (_is_layer_call(statement.value) and self._is_whole_line(source))
        }
        if not operands:
            return
        # All at once keeps siblings alike; failing that, only what is short or alone.
        original = statement.value
        is_bare = isinstance(original, Var) and self.ends_line(pending[original])
        depth = MAX_NESTED_CALLS + (1 if is_bare or self.ends_line(statement) else 0)
        for attempt in [operands, *_partial_attempts(operands)]:
            assert original is not None
            statement.value = original.rewrite(attempt.get)  # type: ignore[arg-type]
            if self._reads_well(statement, width, depth) or _are_aliases(attempt):
                original = statement.value
                for var in attempt:
                    moved.add(source := pending.pop(var))
                    source.successor = statement
                if attempt is operands:
                    break
        statement.value = original

    def _reads_well(self, statement: Statement, width: int, depth: int) -> bool:
        assert statement.value is not None
        fits = len(statement.header(self.widths)) <= width
        return fits and _nesting(statement.value) <= depth

    def _is_whole_line(self, statement: Statement) -> bool:
        return self.ends_line(statement) and _calls_layer(statement.value)


def _is_layer_call(expr: Expr | None) -> bool:
    return isinstance(expr, Call) and any(
        p.label == "self" for p in expr.parts[0].parts
    )


def _calls_layer(expr: Expr | None) -> bool:
    calls = (part for part in (expr.walk() if expr else ()) if isinstance(part, Call))
    return any(owner.label == "self" for call in calls for owner in call.parts[0].parts)


def _buries(statement: Statement, var: Var, source: Statement) -> bool:
    """Whether a call with many operands would start a method chain, and get lost in it."""
    call, value = source.value, statement.value
    if not (isinstance(call, Call) and isinstance(value, Call)):
        return False
    operands = sum(bool(variables(part)) for part in call.parts[1:])
    return operands > 2 and value.parts[0].parts == (var,)


def _are_aliases(values: dict[Var, Expr | None]) -> bool:
    return all(isinstance(value, Var) for value in values.values())


def _partial_attempts(
    operands: dict[Var, Expr | None],
) -> list[dict[Var, Expr | None]]:
    """Each operand alone, unless another calls the same method, as query and key do."""
    if len(operands) == 1:
        return []
    if len(operands) > MAX_ON_A_LINE:
        return [{var: x for var, x in operands.items() if isinstance(x, Var)}]
    calls = {var: x.parts[0].label for var, x in operands.items() if type(x) is Call}
    methods = list(calls.values())
    return [
        {var: value}
        for var, value in reversed(operands.items())
        if var not in calls or methods.count(calls[var]) == 1
    ]


def _nesting(expr: Expr) -> int:
    """How deep calls lie in other calls' arguments. A method chain counts as one level."""
    if not isinstance(expr, Call):
        return max(map(_nesting, expr.parts), default=0)
    function, *arguments = expr.parts
    is_light = isinstance(function, Name) or (
        isinstance(function, Attribute) and function.label == "finfo"
    )
    inner = max(map(_nesting, arguments), default=0)
    return max(_nesting(function), 0 if is_light and not inner else inner + 1)
