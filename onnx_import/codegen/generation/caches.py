"""Hand each layer one object with its states, in place of a tensor in and one out.

A layer reads `cache.past_key` and leaves `cache.key`. Since it never overwrites what it
read, it can run again, as activation checkpointing has it do.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from onnx_import.codegen.generation.slots import Slot
from onnx_import.codegen.python.annotations import Annotation, list_of
from onnx_import.codegen.python.expr import Attribute, Expr, Var
from onnx_import.codegen.python.statements import (
    Assign,
    Block,
    Return,
    Statement,
    Store,
    walk,
)
from onnx_import.codegen.state.tree import Item, Position, Routine

CACHE = Annotation("Cache")


def follow_modules(root: Routine, past: Mapping[Var, Slot]) -> bool:
    """Whether the numbers in the names are those of layers: no block takes two."""
    return all(
        len({past[var].layer for var in routine.parameters if var in past}) <= 1
        for routine in root.walk()
        if routine.module and "".join(routine.module.path[-1:]).isdigit()
    )


def pass_caches(
    root: Routine,
    past: Mapping[Var, Slot],
    present: Sequence[tuple[Expr, Slot]],
    count: int,
) -> Var:
    """Returns the list of `count` caches, which the caller must define in `root`."""
    passer = _Passer(past, count)
    for result, slot in present:
        passer.store(root, result, slot)
    for routine in root.walk():
        passer.rewrite(routine, is_root=routine is root)
    _drop_unread_results(root)
    return passer.caches[root]


class _Passer:
    def __init__(self, past: Mapping[Var, Slot], count: int) -> None:
        self.past, self.count = past, count
        self.stored: dict[Routine, list[tuple[Block, Expr, Slot]]] = {}
        self.layers: dict[Routine, set[int | None]] = {}
        self.caches: dict[Routine, Var] = {}

    def store(self, routine: Routine, result: Expr, slot: Slot) -> None:
        """Plan to store `result` in the innermost routine that computes it."""
        writers = list(_writers(routine.body, result))
        for block, statement in writers:
            source = statement.value
            assert source is not None
            if statement in routine.calls:
                self.store(routine.calls[statement], result, slot)
            elif _is_copy(statement, routine):  # as at the end of a branch
                block.remove(statement)
                self.store(routine, source, slot)
            else:
                self.stored.setdefault(routine, []).append((block, result, slot))
        if not writers:
            self.stored.setdefault(routine, []).append((routine.body, result, slot))

    def rewrite(self, routine: Routine, *, is_root: bool) -> None:
        stored = self.stored.get(routine, [])
        layers = {self.past[v].layer for v in routine.parameters if v in self.past}
        layers.update(slot.layer for *_, slot in stored)
        layers.update(*(self.layers[callee] for callee in routine.calls.values()))
        self.layers[routine] = layers
        if not layers:
            return
        is_whole = is_root or len(layers) > 1
        cache = Var("cache", list_of(CACHE) if is_whole else CACHE)
        self.caches[routine] = cache

        def of_layer(layer: int | None) -> Expr:
            assert layer is not None
            return Item(Position(layer, self.count), [cache]) if is_whole else cache

        def read(expr: Expr) -> Expr | None:
            slot = self.past.get(expr) if isinstance(expr, Var) else None
            return slot and Attribute(f"past_{slot.kind}", [of_layer(slot.layer)])

        for statement, callee in routine.calls.items():
            if callee in self.caches:
                first, *others = self.layers[callee]
                self._pass(statement, callee, cache if others else of_layer(first))
        for block in {id(block): block for block, *_ in stored}.values():
            here = [(result, slot) for b, result, slot in stored if b is block]
            places = [Attribute(slot.kind, [of_layer(slot.layer)]) for _, slot in here]
            end = len(block) - 1 if block is routine.body else len(block)
            block.insert(end, Store(places, [result for result, _ in here]))
        for statement in walk(routine.body):
            statement.rewrite(read)

    def _pass(self, call: Statement, callee: Routine, cache: Expr) -> None:
        assert call.value is not None
        function, *arguments = call.value.parts
        passed = dict(zip(callee.parameters, arguments, strict=True))
        kept = {var: given for var, given in passed.items() if var not in self.past}
        callee.parameters = [*kept, self.caches[callee]]
        callee.arguments = [*kept.values(), cache]
        call.value = function(*callee.arguments)


def _writers(block: Block, var: Expr) -> Iterator[tuple[Block, Statement]]:
    for statement in block:
        if var in statement.assigned():
            yield block, statement
        for inner in statement.blocks:
            yield from _writers(inner, var)


def _is_copy(statement: Statement, routine: Routine) -> bool:
    """Whether it only gives a second name, which nothing reads, to a final value."""
    source, target = statement.value, statement.target
    return (
        type(statement) is Assign
        and isinstance(source, Var)
        and isinstance(target, Var)
        and len(list(_writers(routine.body, source))) == 1
        and not any(target in other.read() for other in walk(routine.body))
    )


def _drop_unread_results(routine: Routine) -> None:
    reads = Counter(var for statement in walk(routine.body) for var in statement.read())
    for call, callee in list(routine.calls.items()):
        results = [result for result in callee.results if result in reads]
        if results != callee.results:
            callee.results = results
            callee.body[-1] = Return(results)
            call.target = Return(results).value
        _drop_unread_results(callee)
