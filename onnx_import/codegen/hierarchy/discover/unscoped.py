"""Find a module for the statements that the file gives none."""

from __future__ import annotations

import itertools

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.discover.scopes import (
    Level,
    Stack,
    Stacks,
    common_stack,
    original_path,
)
from onnx_import.codegen.lower.nodes import ChannelsLast
from onnx_import.codegen.python.skeleton import statement_shape
from onnx_import.codegen.python.statements import Return, Statement


def stacks_from_weights(flow: Dataflow) -> Stacks:
    """A statement that uses `a.b.0.weight` runs in `a`, `a.b` and `a.b.0`."""
    stacks: Stacks = {}
    for member, users in flow.member_users.items():
        path = original_path(member)[: None if member.is_layer else -1]
        stack = tuple(
            Level(path[:end])
            for end in range(1, len(path) + 1)
            if end == len(path) or not path[end].isdigit()  # else it is a list
        )
        if member.original_name and not isinstance(users[0], Return):
            stacks.setdefault(users[0], stack)
    return stacks


def fill_gaps(flow: Dataflow, stacks: Stacks, *, extend_blocks: bool) -> None:
    """Give each other statement the innermost module that lies on both sides of it.

    With `extend_blocks`, it may also end the module that its operands come from,
    as the last addition of a residual block does.
    """
    known = set(stacks)
    after: Stacks = {}
    for statement in reversed(flow.statements):
        if statement in known:
            after[statement] = stacks[statement]
        elif user := next((u for u in flow.users[statement] if u in after), None):
            after[statement] = after[user]
    before: Stacks = {}
    for statement in flow.statements:
        if statement in known:
            is_layer = any(member.is_layer for member in flow.members[statement])
            before[statement] = stacks[statement][: -1 if is_layer else None]
            continue
        sources = sorted(
            (s for s in flow.sources[statement] if s in before),
            key=flow.position.__getitem__,
        )
        stacks[statement] = ()
        if not sources or isinstance(statement, Return):
            continue
        options = [common_stack([before[sources[-1]], after.get(statement, ())])]
        if extend_blocks:
            options.append(_block_ended(sources, flow, before))
        stacks[statement] = before[statement] = max(options, key=len)
    for statement in reversed(flow.statements):
        is_free = statement not in before and statement not in known
        if (
            is_free
            and flow.users[statement]
            and type(statement.node) is not ChannelsLast
        ):
            stacks[statement] = common_stack(stacks[u] for u in flow.users[statement])
    if extend_blocks:
        _trim_last_blocks(flow, stacks, known)


def _block_ended(sources: list[Statement], flow: Dataflow, placed: Stacks) -> Stack:
    """The innermost module around the last operand that made or took all the others."""
    last = placed[sources[-1]]
    shared = (
        max(
            (
                common_stack([last, placed[s]])
                for s in (source, *flow.users[source])
                if s in placed
            ),
            key=len,
        )
        for source in sources
    )
    return min(shared, key=len)


def _trim_last_blocks(flow: Dataflow, stacks: Stacks, known: set[Statement]) -> None:
    """What follows a list of blocks has joined the last; its neighbour shows the end."""
    blocks: dict[Stack, list[Statement]] = {}
    for statement in flow.statements:
        stack = stacks[statement]
        for depth, level in enumerate(stack, 1):
            if level.path[-1].isdigit():
                blocks.setdefault(stack[:depth], []).append(statement)

    def tail(statements: list[Statement]) -> list[Statement]:
        return list(itertools.takewhile(lambda s: s not in known, statements[::-1]))[
            ::-1
        ]

    previous: dict[tuple[str, ...], list[Statement]] = {}
    for stack, statements in blocks.items():
        own, container = tail(statements), stack[-1].path[:-1]
        model = previous.setdefault(container, own)
        shapes = [
            [statement_shape(s) for s in part] for part in (own[: len(model)], model)
        ]
        if shapes[0] == shapes[1]:
            for statement in own[len(model) :]:
                stacks[statement] = stacks[statement][: len(stack) - 1]
