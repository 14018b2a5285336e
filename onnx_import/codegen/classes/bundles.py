"""Pass a loop's per-layer inputs and outputs, such as a KV cache, as whole lists."""

from __future__ import annotations

from collections import Counter
from typing import Any

from onnx_import.codegen.python.expr import Display, Expr, Name, Var, starred
from onnx_import.codegen.python.statements import (
    Assign,
    Block,
    Return,
    Statement,
    walk,
)
from onnx_import.codegen.python.symbols import itertools
from onnx_import.codegen.state.tree import Routine


def _items(expr: Expr | None, kind: type) -> tuple[Expr, ...]:
    return expr.parts if isinstance(expr, Display) and expr.label is kind else ()


def _read_counts(body: Block) -> Counter[Expr]:
    return Counter(var for statement in walk(body) for var in statement.read())


def bundle(routine: Routine, call: Statement) -> Block:
    """Move the packing and unpacking of lists to the caller; return what replaces `call`."""
    reads = _read_counts(routine.body)
    grown = {var for statement in walk(routine.body) for var in statement.mutated()}
    before: Block = []
    after: Block = []
    assert call.value is not None
    passed: dict[Any, Expr] = dict(zip(routine.parameters, call.value.parts[1:]))
    for statement in [s for s in routine.body if type(s) is Assign]:
        items, targets = _items(statement.value, list), _items(statement.target, tuple)
        var = statement.target if items else statement.value
        if (
            not isinstance(var, Var)
            or not var.annotation.is_list
            or (items and var in grown)
        ):
            continue
        if items and all(i in passed and i not in routine.results for i in items):
            arguments = [passed[item] for item in items]
            indexed = {item: var[Name(str(index))] for index, item in enumerate(items)}
            passed = {key: given for key, given in passed.items() if key not in indexed}
            for other in walk(routine.body):
                other.rewrite(indexed.get)
            statement.value, passed[var] = Display(list, arguments), var
            before.append(statement)
        elif targets and all(t in routine.results and reads[t] == 1 for t in targets):
            routine.results = [r for r in routine.results if r not in targets] + [var]
            after.append(statement)
    if before or after:
        kept = [s for s in routine.body[:-1] if s not in before and s not in after]
        routine.body[:] = [
            *kept,
            Return(routine.results) if after else routine.body[-1],
        ]
        routine.parameters, routine.arguments = list(passed), list(passed.values())
        call.value = call.value.parts[0](*routine.arguments)
        call.target = Return(routine.results).value
    return [*before, call, *after]


def splice_results(root: Routine) -> None:
    """Return the items of lists without naming each, alone or interleaved."""
    reads, last = _read_counts(root.body), root.body[-1]
    results = list(_items(last.value, tuple))
    unpacked = {
        targets[0]: statement
        for statement in root.body
        if (targets := _items(statement.target, tuple))
        and isinstance(statement.value, Var)
        and statement.value.annotation.is_list
        and all(reads[target] == 1 for target in targets)
    }
    index = 0
    while index < len(results):
        lists: Block = []
        while (
            index + len(lists) < len(results)
            and results[index + len(lists)] in unpacked
        ):
            lists.append(unpacked[results[index + len(lists)]])
        columns = [_items(statement.target, tuple) for statement in lists]
        woven = [item for row in zip(*columns) for item in row]
        if lists and len(woven) == sum(map(len, columns)):
            if results[index : index + len(woven)] == woven:
                values = [statement.value for statement in lists]
                merged = itertools.chain(starred(Name("zip")(*values)))
                results[index : index + len(woven)] = [
                    starred(merged if lists[1:] else values[0])
                ]
                root.body[:] = [s for s in root.body if s not in lists]
                last.value = Display(tuple, results)
        index += 1
