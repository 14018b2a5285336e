"""Which modules were running at each statement, by their paths in the original model."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from os.path import commonprefix
from typing import NamedTuple

from onnx_import.codegen.hierarchy.dataflow import Dataflow, origin_of
from onnx_import.codegen.python.namespace import snake_case
from onnx_import.codegen.python.statements import Statement
from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import Path
from onnx_import.ir.core.origin import Scope, without_call_numbers

_OPERATORS = ("MatMul", "MatMulNBits", "Add")


class Level(NamedTuple):
    """One call of the module at `path`."""

    path: Path
    call: str = ""  # tells the calls of one module apart
    class_name: str = ""
    is_function: bool = False
    is_found: bool = False  # by structure, so it is more than a name for its one layer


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
    """onnxruntime-genai's `o_proj.MatMul.weight` is the checkpoint's `o_proj.weight`."""
    path = tuple(filter(None, member.original_name.split(".")))
    return path[:1] + tuple(name for name in path[1:] if name not in _OPERATORS)


def stacks_from_scopes(flow: Dataflow) -> Stacks:
    """Scopes skip modules whose forward() was bypassed, and number repeated calls.

    The names of the weights have the true paths, so scopes are aligned with them.
    """
    aligned: dict[Scope, Path] = {}
    for member, users in flow.member_users.items():
        if path := original_path(member):
            for scope in dict.fromkeys(origin_of(user).scope for user in users):
                for depth, end in enumerate(_align(scope, path), 1):
                    aligned.setdefault(scope[:depth], path[:end])
    aligned |= _function_paths(flow)
    stacks: dict[Scope, Stack] = {(): ()}
    function_names = _function_names(flow)
    holders = {
        origin_of(users[0]).scope[:depth]
        for member, users in flow.member_users.items()
        if not member.is_copyable
        for depth in range(len(origin_of(users[0]).scope) + 1)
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
            parts = function_names.get(scope) or frame.name.split(".")
            # A later call of `layers.0` is `layers.0_1`.
            names = (re.sub(r"^(\d+)_\d+$", r"\1", part) for part in parts if part)
            path = aligned.get(scope, ())
            if path[: len(parent)] != parent or path == parent:
                path = (*parent, *names)
            level = Level(path, frame.name, frame.class_name, frame.is_function)
            stacks[scope] = outer if path == parent else (*outer, level)
        return stacks[scope]

    return {
        statement: stack_of(origin_of(statement).scope) for statement in flow.statements
    }


def _function_calls(scope: Scope) -> Iterator[Scope]:
    return (scope[:depth] for depth, frame in enumerate(scope, 1) if frame.is_function)


def _function_names(flow: Dataflow) -> dict[Scope, Path]:
    """`block` for the only call of a function Block; `blocks.0` and on for several."""
    calls: dict[tuple[Scope, str], dict[Scope, None]] = {}
    for scope in dict.fromkeys(
        origin_of(statement).scope for statement in flow.statements
    ):
        for call in _function_calls(scope):
            calls.setdefault((call[:-1], call[-1].class_name), {})[call] = None
    names: dict[Scope, Path] = {}
    for (_, function), scopes in calls.items():
        name = snake_case(function.rpartition(".")[2]) or "function"
        for index, scope in enumerate(scopes):
            names[scope] = (f"{name}s", str(index)) if len(scopes) > 1 else (name,)
    return names


def _function_paths(flow: Dataflow) -> dict[Scope, Path]:
    """The module that holds all the named weights of each function call."""
    holders: dict[Scope, list[Path]] = {}
    for member, users in flow.member_users.items():
        if path := original_path(member):
            for call in {
                c for user in users for c in _function_calls(origin_of(user).scope)
            }:
                holders.setdefault(call, []).append(path[:-1])
    return {call: tuple(commonprefix(paths)) for call, paths in holders.items()}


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
