"""Which modules were running at each statement, by their paths in the original model."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.tree import Path
from onnx_import.codegen.members import Member
from onnx_import.codegen.python.statements import Statement
from onnx_import.ir.origin import Scope, without_call_numbers


class Level(NamedTuple):
    """One call of the module at `path`."""

    path: Path
    call: str = ""  # tells the calls of one module apart
    class_name: str = ""
    is_function: bool = False


Stack = tuple[Level, ...]
Stacks = dict[Statement, Stack]


def common_stack(stacks: Iterable[Stack]) -> Stack:
    first, *others = stacks
    for other in others:
        while first != other[: len(first)]:
            first = first[:-1]
    return first


def path_of(stack: Stack) -> Path:
    return stack[-1].path if stack else ()


def original_path(member: Member) -> Path:
    return tuple(filter(None, member.original_name.split(".")))


def stacks_from_scopes(flow: Dataflow) -> Stacks:
    """Scopes skip modules whose forward() was bypassed, and number repeated calls.

    The names of the weights have the true paths, so scopes are aligned with them.
    """
    aligned: dict[Scope, Path] = {}
    for member, users in flow.member_users.items():
        if path := original_path(member):
            for scope in dict.fromkeys(user.tag.scope for user in users):
                for depth, end in enumerate(_align(scope, path), 1):
                    aligned.setdefault(scope[:depth], path[:end])
    stacks: dict[Scope, Stack] = {(): ()}
    holders = {
        users[0].tag.scope[:depth]
        for member, users in flow.member_users.items()
        if not member.is_copyable
        for depth in range(len(users[0].tag.scope) + 1)
    }

    def stack_of(scope: Scope) -> Stack:
        if scope not in stacks and scope not in holders:
            # TorchScript numbers later calls, but only in the innermost frame.
            first_call = (*scope[:-1], *without_call_numbers(scope[-1:]))
            if first_call in holders:
                stacks[scope] = stack_of(first_call)
        if scope not in stacks:
            outer, frame = stack_of(scope[:-1]), scope[-1]
            parent = path_of(outer)
            parts = [frame.name] if frame.is_function else frame.name.split(".")
            # A later call of `layers.0` is `layers.0_1`.
            names = (re.sub(r"^(\d+)_\d+$", r"\1", part) for part in parts if part)
            path = aligned.get(scope, ())
            if path[: len(parent)] != parent or path == parent:
                path = (*parent, *names)
            level = Level(path, frame.name, frame.class_name, frame.is_function)
            stacks[scope] = outer if path == parent else (*outer, level)
        return stacks[scope]

    return {statement: stack_of(statement.tag.scope) for statement in flow.statements}


def _align(scope: Scope, path: Path) -> list[int]:
    """Where in `path` each frame of `scope` ends, or nothing if one is not there."""
    ends, start = [], 0
    for frame in scope:
        for name in (frame.name, without_call_numbers((frame,))[0].name):
            parts = tuple(name.split("."))
            found = (
                i for i in range(start, len(path)) if path[i : i + len(parts)] == parts
            )
            if (index := next(found, None)) is not None:
                break
        else:
            return []
        start = index + len(parts)
        ends.append(start)
    return ends
