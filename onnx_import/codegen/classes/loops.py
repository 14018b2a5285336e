"""Roll statements that repeat, over a ModuleList or one shared module, into a loop."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field

from onnx_import.codegen.naming.hints import (
    collection_hint,
    common_hint,
    item_hint,
    plural,
)
from onnx_import.codegen.python.annotations import INT, MODULE, list_of
from onnx_import.codegen.python.expr import Display, Expr, Name, Var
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
from onnx_import.codegen.state.tree import Item

MAX_PERIOD = 64
MAX_ZIPPED = 3
MAX_TAPPED = 4


class _Indexed(Skeleton):
    """A statement's skeleton, with the indices of list items set aside."""

    def __init__(self, statement: Statement) -> None:
        super().__init__()
        self.items: list[Expr] = []
        self.add_statements([statement])
        self.defined = statement.assigned()
        self.read = [var for var in self.variables if var not in self.defined]
        self.signature = self.exact_key

    def label(self, expr: Expr) -> Hashable:
        if type(expr) is Item:
            self.items.append(expr)
            return None
        return expr.label


@dataclass
class _Run:
    """`count` iterations of `period` statements, and how their variables connect."""

    start: int
    period: int
    count: int = 1
    steps: list[int] = field(default_factory=list)  # by how much each index moves
    # For each variable that the first iteration takes from outside: what the others take.
    taken: dict[Var, list[Var]] = field(default_factory=dict)
    carried: dict[Var, Var] = field(default_factory=dict)  # initial value -> its update
    made: dict[Var, list[Var]] = field(default_factory=dict)


def roll_loops(block: Block, calls: Collection[Statement]) -> None:
    """`calls` are the statements that call a generated module or function."""
    readers: dict[Var, list[Statement]] = {}
    writes: dict[Var, int] = {}
    for statement in walk(block):
        for var in statement.read():
            readers.setdefault(var, []).append(statement)
        for var in statement.assigned() + statement.mutated():
            writes[var] = writes.get(var, 0) + 1
    changing = {var for var, count in writes.items() if count > 1}
    for nested in [block, *(inner for s in walk(block) for inner in s.blocks)]:
        anchors = {s for s in nested if s in calls or _has_item(s)}
        if anchors:
            nested[:] = list(_Roller(nested, readers, changing).statements(anchors))
            read = {var for statement in walk(block) for var in statement.read()}
            nested[:] = [new for s in nested for new in _needed_items(s, read)]


def _has_item(statement: Statement) -> bool:
    return any(type(p) is Item for e in statement.expressions() for p in e.walk())


def _needed_items(statement: Statement, read: set[Var]) -> Block:
    """Index a list, rather than unpack it, where at most half of its items are used."""
    items, targets = statement.value, statement.assigned()
    is_unpacking = type(statement) is Assign and isinstance(statement.target, Display)
    if not (is_unpacking and isinstance(items, Var) and items.annotation.is_list):
        return [statement]
    needed: Block = [
        Assign(v, items[Name(str(i))]) for i, v in enumerate(targets) if v in read
    ]
    return needed if 2 * len(needed) <= len(targets) else [statement]


class _Roller:
    def __init__(
        self, block: Block, readers: dict[Var, list[Statement]], changing: set[Var]
    ) -> None:
        self.block, self.readers = block, readers
        self.filled: dict[tuple[Var, ...], Expr] = {}  # the lists of earlier loops
        self.shapes = [_Indexed(statement) for statement in block]
        for index, (statement, shape) in enumerate(zip(block, self.shapes)):
            is_plain = type(statement) is Assign and changing.isdisjoint(
                [*shape.defined, *statement.mutated()]
            )
            if not is_plain or len(shape.read) != len(set(statement.read())):
                shape.signature = index  # equal to no other

    def statements(self, anchors: set[Statement]) -> Iterator[Statement]:
        done = position = 0
        while position < len(self.block):
            is_anchor = self.block[position] in anchors
            run = self._best_run(position, done) if is_anchor else None
            if run is None:
                position += 1
                continue
            yield from self.block[done : run.start]
            yield from self._loop(run)
            done = position = run.start + run.period * run.count
        yield from self.block[done:]

    def _best_run(self, anchor: int, earliest: int) -> _Run | None:
        shapes = self.shapes
        later = range(anchor + 1, min(anchor + MAX_PERIOD + 1, len(shapes)))
        periods = [
            i - anchor for i in later if shapes[i].signature == shapes[anchor].signature
        ]
        for period in periods[:4]:
            starts = range(anchor, max(anchor - period, earliest - 1), -1)
            run = max(
                (self._grow(start, period) for start in starts), key=lambda r: r.count
            )
            lengths = {item.label.length for item, _ in self._moving(run)}
            is_pair = run.count == 2 and lengths == {2} and not self._collected(run)
            # Filling a list only to unpack it again pays where it is long, or a cache.
            collected = self._collected(run)
            is_tapped = collected and collected.issuperset(run.carried.values())
            if run.count > (MAX_TAPPED if is_tapped else 2) or is_pair:
                return run
        return None

    def _collected(self, run: _Run) -> set[Var]:
        """The variables of which later code needs more than the last iteration's."""
        inside = set(self.block[run.start : run.start + run.period * run.count])
        return {
            var
            for var, history in run.made.items()
            if any(not inside.issuperset(self.readers.get(v, ())) for v in history[:-1])
        }

    def _iteration(self, run: _Run, index: int) -> list[_Indexed]:
        first = run.start + index * run.period
        return self.shapes[first : first + run.period]

    def _moving(self, run: _Run) -> list[tuple[Expr, int]]:
        items = [item for shape in self._iteration(run, 0) for item in shape.items]
        return [(item, step) for item, step in zip(items, run.steps) if step]

    def _grow(self, start: int, period: int) -> _Run:
        run = _Run(start, period)
        first = self._iteration(run, 0)
        run.made = {var: [var] for shape in first for var in shape.defined}
        run.taken = {v: [v] for shape in first for v in shape.read if v not in run.made}
        made = set(run.made)
        while self._extend(run, first, made):
            run.count += 1
        return run

    def _extend(self, run: _Run, first: list[_Indexed], made: set[Var]) -> bool:
        """Add an iteration if it does what the first does, wired as the others are."""
        current = self._iteration(run, run.count)
        if [s.signature for s in current] != [s.signature for s in first]:
            return False
        moved = [
            new.label.index - old.label.index
            for a, b in zip(first, current)
            for old, new in zip(a.items, b.items)
        ]
        steps = run.steps or moved
        if moved != [step * run.count for step in steps]:
            return False
        twin: dict[Var, Var] = {}
        for a, b in zip(first, current):
            for old, new in zip(a.variables, b.variables):
                if twin.setdefault(old, new) is not new:
                    return False
        previous = {history[-1]: var for var, history in run.made.items()}
        carried = {v: previous[twin[v]] for v in run.taken if twin[v] in previous}
        outside = [twin[var] for var in run.taken if var not in carried]
        fresh = {twin[var] for var in run.made}
        is_rewired = run.count > 1 and carried != run.carried
        if is_rewired or any(var in made or var in fresh for var in outside):
            return False
        run.steps, run.carried = steps, carried
        made |= fresh
        for var, history in (run.taken | run.made).items():
            history.append(twin[var])
        return True

    # Writing the loop

    def _loop(self, run: _Run) -> Block:
        stop = run.start + run.period * run.count
        covered = self.block[run.start : stop]
        body, collected = covered[: run.period], self._collected(run)
        for index, statement in enumerate(covered[run.period :]):
            statement.successor = body[index % run.period]
        before: Block = []
        after: Block = []
        replaced, sources = self._item_sources(run)
        for var, history in run.taken.items():
            if var not in run.carried and len(set(history)) > 1:
                hint = common_hint(history)
                items = Var(plural(hint) if hint else "", list_of(var.annotation))
                replaced[var] = Var(hint, var.annotation)
                if filled := self.filled.get(tuple(history)):
                    sources.append((replaced[var], filled))
                    continue
                before.append(Assign(items, Display(list, history)))
                sources.append((replaced[var], items))
        tail: Block = []
        for var, history in run.made.items():
            # The last iteration's variables are those that later code knows.
            replaced[var] = history[-1]
            if var in collected:
                replaced[var] = item = Var(common_hint(history), var.annotation)
                items = Var(collection_hint(item), list_of(var.annotation))
                before.append(Assign(items, Display(list, [])))
                tail.append(Evaluate(items.append(item)))
                after.append(Assign(Display(tuple, history), items))
                self.filled[tuple(history)] = items
                self.filled[tuple(history[::-1])] = Name("reversed")(items)
        updates = self._carry(run, body, replaced, before)
        for statement in body:
            statement.rewrite(replaced.get)
        targets, iterables = zip(*(sources or [(Var(), Name("range")(run.count))]))
        loop = For(
            targets if len(sources) > 1 else targets[0],
            Name("zip")(*iterables) if len(sources) > 1 else iterables[0],
            [*body, *tail, *updates],
        )
        return [*before, loop, *after]

    def _carry(
        self, run: _Run, body: Block, replaced: dict[Expr, Expr], before: Block
    ) -> Block:
        """Start the carried variables; return the update of those that need a copy."""
        copies = []
        for initial, update in run.carried.items():
            made_at = next(i for i, s in enumerate(body) if update in s.assigned())
            is_read_later = any(initial in s.read() for s in body[made_at + 1 :])
            if is_read_later or list(run.carried.values()).count(update) > 1:
                replaced[initial] = Var(initial.hint, initial.annotation)
                copies.append((replaced[initial], replaced[update]))
            else:
                replaced[initial] = replaced[update]
            before.insert(0, Assign(replaced[initial], initial))
        return [Assign(target, value) for target, value in copies]

    def _item_sources(
        self, run: _Run
    ) -> tuple[dict[Expr, Expr], list[tuple[Expr, Expr]]]:
        """What stands for each list item in the body, and what the loop iterates over."""
        moving = self._moving(run)
        lists: dict[Hashable, list[tuple[Expr, int]]] = {}
        for item, step in moving:
            lists.setdefault((Skeleton().add_expr(item).key, step), []).append(
                (item, step)
            )
        is_simple = len(lists) <= MAX_ZIPPED and all(
            item.label.length and not any(type(p) is Item for p in item.parts[0].walk())
            for item, _ in moving
        )
        replaced: dict[Expr, Expr] = {}
        sources: list[tuple[Expr, Expr]] = []
        if is_simple and all(
            _is_whole(i, s, run.count) or i.parts[0] is not SELF for i, s in moving
        ):
            for (item, step), *twins in lists.values():
                var = Var(item_hint(item.parts[0]), MODULE)
                replaced.update((each, var) for each, _ in [(item, step), *twins])
                sources.append((var, _sliced(item, step, run.count)))
            return replaced, sources
        index = Var("i", INT)
        for item, step in reversed(moving):  # inner items first
            first = item.label.index
            offset = index if abs(step) == 1 else abs(step) * index
            position = (
                first - offset if step < 0 else offset + first if first else offset
            )
            replaced[item] = item.parts[0].rewrite(replaced.get)[position]
        return replaced, [(index, Name("range")(run.count))]


def _is_whole(item: Expr, step: int, count: int) -> bool:
    return (item.label.index, step, count) == (0, 1, item.label.length)


def _sliced(item: Expr, step: int, count: int) -> Expr:
    if _is_whole(item, step, count):
        return item.parts[0]
    start, stop = item.label.index, item.label.index + step * count
    is_open = not 0 <= stop < item.label.length
    return item.parts[0][
        start or None : None if is_open else stop : None if step == 1 else step
    ]
