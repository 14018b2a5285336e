"""Gather the statements of each module call into a routine.

A call can be formed only if no data path leaves it and comes back. Where one does, the
module's statements stay in its caller, which reaches into the module for its layers.
"""

from __future__ import annotations

import itertools
from collections import Counter

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.discover.scopes import Level, Stack, Stacks, path_of
from onnx_import.codegen.hierarchy.placement import Placement
from onnx_import.codegen.hierarchy.schedule import cycles, dependencies, ordered
from onnx_import.codegen.naming.hints import is_auxiliary
from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.python.namespace import numbered
from onnx_import.codegen.python.statements import (
    Assign,
    Block,
    Break,
    If,
    Return,
    Statement,
    free_variables,
    walk,
)
from onnx_import.codegen.python.symbols import SELF
from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import Module, Routine

MIN_FUNCTION = 4  # statements that make a weightless module worth a function


class Grouper:
    def __init__(self, flow: Dataflow, stacks: Stacks, placement: Placement) -> None:
        self.flow, self.stacks, self.modules = flow, stacks, placement.modules
        self.read_counts = Counter(
            key for reads in flow.reads.values() for key in reads
        )
        self.paths = {member: path for path, member in placement.root.members()}

    def group(self, routine: Routine, stack: Stack = ()) -> None:
        routine.body = self._group_block(routine.body, routine, stack)

    def _group_block(self, block: Block, caller: Routine, stack: Stack) -> Block:
        edges = dependencies(block, self.flow)
        owners = _Owners(self, block, stack, caller)
        while True:
            groups = owners.groups()
            item_of = {i: item for item, (_, group) in enumerate(groups) for i in group}
            needs = [
                {item_of[need] for i in group for need in edges[i]} - {item}
                for item, (_, group) in enumerate(groups)
            ]
            order = ordered(needs, self._preparations(block, groups, needs))
            if order is not None:
                break
            for cycle in cycles(needs):
                owners.untangle([groups[item] for item in cycle])
        result = []
        for inner, group in (groups[item] for item in order):
            statements = [block[index] for index in group]
            if inner is None:
                (statement,) = statements
                own = max(self.stacks[statement], stack, key=len)
                statement.blocks = [
                    self._group_block(b, caller, own) for b in statement.blocks
                ]
                result.append(statement)
            else:
                result.append(self._call(statements, inner, caller))
        return result

    def _preparations(
        self,
        block: Block,
        groups: list[tuple[Stack | None, list[int]]],
        needs: list[set[int]],
    ) -> set[int]:
        """Loose statements that depend on no layer here: they go beside their first use."""
        found: set[int] = set()
        for item, (inner, group) in enumerate(groups):
            if inner is None and self.flow.is_weightless(block[group[0]]):
                if found.issuperset(needs[item]):
                    found.add(item)
        return found

    def is_worth_a_call(self, level: Level, statements: Block, caller: Routine) -> bool:
        inner = list(walk(statements))
        module = self.modules.get(level.path)
        used = [member for s in inner for member in self.flow.members[s]]
        if module is not None:
            depth = len(module.path)
            is_reachable = (
                caller.module and caller.module.access(module.path) is not None
            )
            if module.length and self._only_passes_on(statements, level):
                return False
            return bool(is_reachable) and any(
                self.paths[m][:depth] == module.path for m in used
            )
        if used or len(inner) < (2 if level.is_function else MIN_FUNCTION):
            return False
        sources = {source for s in inner for source in self.flow.sources[s]}
        if not level.is_function and sources.isdisjoint(inner):
            return False  # one activation module that serves several tensors
        return not any(
            part is SELF for s in inner for e in s.expressions() for part in e.walk()
        )

    def _only_passes_on(self, statements: Block, level: Level) -> bool:
        """Whether a list hands several tensors to its items, which its caller can do."""
        is_inside = all(path_of(self.stacks[s]) != level.path for s in statements)
        return is_inside and len(free_variables(statements)) > 1

    def _has_side_results(self, statements: Block, results: list[Expr]) -> bool:
        """Whether results such as a cache arise on the way to the last one."""
        has_layer = any(m.is_layer for s in statements for m in self.flow.members[s])
        read = {key for s in statements for key in self.flow.reads[s]}
        return has_layer and not read.isdisjoint(results[:-1])

    def _call(self, statements: Block, stack: Stack, caller: Routine) -> Statement:
        level, inner = stack[-1], list(walk(statements))
        module = self.modules.get(level.path)
        routine = Routine(_routine_name(level, module), module, statements)
        if module is not None:
            module.routines.append(routine)
            module.class_hint = module.class_hint or level.class_name
        inside = Counter(key for s in inner for key in self.flow.reads[s])
        assigned = Counter(var for s in inner for var in s.assigned())
        # A loop's state is read again in the next step, even if only here.
        results: list[Expr] = [
            var
            for var, count in assigned.items()
            if inside[var] < self.read_counts[var] or count < self.flow.writes[var]
        ]
        if self._has_side_results(inner, results):
            results = results[-1:] + results[:-1]  # the last is the main one
        routine.results = results
        # A loop that makes no step hands back the state that it was given.
        surely = {var for s in statements for var in s.assigned()}
        initial = [
            var
            for var, count in assigned.items()
            if count < self.flow.writes[var] and var not in surely
        ]
        self.group(routine, stack)
        routine.body.append(Return(routine.results))
        needed = dict.fromkeys(free_variables(routine.body) + initial)
        routine.parameters = sorted(needed, key=is_auxiliary)
        routine.arguments = list(routine.parameters)
        # It reads and assigns what the call will; `resolve` makes it one.
        call = Assign(tuple(routine.results), tuple(routine.arguments))
        caller.calls[call] = routine
        return call


def _leaves_loop(statement: Statement) -> bool:
    if isinstance(statement, If):
        return any(_leaves_loop(s) for block in statement.blocks for s in block)
    return isinstance(statement, Break)


def _routine_name(level: Level, module: Module | None) -> str:
    if module is None:
        named = (part for part in reversed(level.path) if not part.isdigit())
        return level.class_name or next(named, "step")
    return (
        numbered("forward", len(module.routines) + 1) if module.routines else "forward"
    )


class _Owners:
    """For each statement of a block, the call that it will be part of."""

    def __init__(
        self, grouper: Grouper, block: Block, stack: Stack, caller: Routine
    ) -> None:
        self.grouper, self.block, self.caller = grouper, block, caller
        self.owner: list[tuple[Stack, int] | None] = [None] * len(block)
        stacks = grouper.stacks
        inside = [
            index
            for index, s in enumerate(block)
            if stacks[s][: len(stack)] == stack and not _leaves_loop(s)
        ]
        self._assign(inside, len(stack) + 1)

    def _assign(self, indices: list[int], depth: int) -> None:
        by_stack: dict[Stack, list[int]] = {}
        for index in indices:
            self.owner[index] = None
            if len(stack := self.grouper.stacks[self.block[index]]) >= depth:
                by_stack.setdefault(stack[:depth], []).append(index)
        for stack, group in by_stack.items():
            statements = [self.block[index] for index in group]
            if self.grouper.is_worth_a_call(stack[-1], statements, self.caller):
                for index in group:
                    self.owner[index] = stack, 0
            else:
                self._assign(group, depth + 1)

    def groups(self) -> list[tuple[Stack | None, list[int]]]:
        found: dict[object, tuple[Stack | None, list[int]]] = {}
        for index, owner in enumerate(self.owner):
            found.setdefault(owner or index, (owner and owner[0], []))[1].append(index)
        return list(found.values())

    def untangle(self, cycle: list[tuple[Stack | None, list[int]]]) -> None:
        """Split the module calls of a cycle that are repeats; dissolve the others."""
        for stack, group in cycle:
            pairs = itertools.groupby(enumerate(group), lambda pair: pair[1] - pair[0])
            runs = [[index for _, index in run] for _, run in pairs]
            if stack is None or len(runs) == 1:
                continue
            used = [self._members(run) for run in runs]
            if used[0] and all(members == used[0] for members in used):
                for number, run in enumerate(runs):
                    for index in run:
                        self.owner[index] = stack, number
            else:
                self._assign(group, len(stack) + 1)

    def _members(self, indices: list[int]) -> list[Member]:
        statements = walk(self.block[index] for index in indices)
        return [member for s in statements for member in self.grouper.flow.members[s]]
