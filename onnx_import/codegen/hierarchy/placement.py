"""Decide the path of every member, and so the keys of the state_dict."""

from __future__ import annotations

import dataclasses
import re
from collections import Counter

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.discover.scopes import (
    Stack,
    Stacks,
    common_stack,
    original_path,
    path_of,
)
from onnx_import.codegen.python.namespace import Namespace, identifier
from onnx_import.codegen.python.placeholders import Reference
from onnx_import.codegen.python.statements import Statement
from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import MODULE_ATTRIBUTES, Module, Path

MAX_DEPTH = 32
MAX_GAP = 8  # unused indices in a row that a list fills with nn.Identity
MAX_AROUND_LAYER = 6  # statements of a module that is still no more than its one layer
_PRIVATE_TO_TORCH = (
    r"^_+(?=.*(hook|module|parameter|buffer|state|version|apply|call|name|replic|anchor))"
    r"|^_+(?=slow_forward|get_|is_)"
)
_LIST_ATTRIBUTES = ("append", "extend", "insert", "pop")


class Placement:
    """The module tree. Wanted paths change only where Python or torch forbids them."""

    def __init__(self, flow: Dataflow, stacks: Stacks) -> None:
        self.flow, self.stacks = flow, stacks
        self.root = Module()
        self.modules: dict[Path, Module] = {(): self.root}  # by wanted path
        self._copy_constants()
        self._statements = Counter[Stack]()
        self._members: dict[Stack, set[Member]] = {}
        for statement, stack in stacks.items():
            for end in range(1, len(stack) + 1):
                self._statements[stack[:end]] += 1
                self._members.setdefault(stack[:end], set()).update(
                    flow.members[statement]
                )
        users = flow.member_users
        members = sorted(users, key=lambda member: flow.position[users[member][0]])
        self._build({member: self._wanted(member) for member in members})

    def _copy_constants(self) -> None:
        """Give each module its own small constants, so that like blocks stay alike."""
        flow = self.flow
        for member, users in list(flow.member_users.items()):
            if not member.is_copyable:
                continue
            copies = {path_of(self.stacks[users[0]]): member}
            flow.member_users[member] = []
            for user in users:
                path = path_of(self.stacks[user])
                if path not in copies:
                    copies[path] = dataclasses.replace(member)
                _substitute(user, member, copy := copies[path])
                flow.members[user] = [
                    copy if m is member else m for m in flow.members[user]
                ]
                flow.member_users.setdefault(copy, []).append(user)

    def _wanted(self, member: Member) -> tuple[Path, bool]:
        """A path, and whether the original model had it."""
        stacks = [self.stacks[user] for user in self.flow.member_users[member]]
        first, named = stacks[0], original_path(member)[:MAX_DEPTH]
        is_leaf = (
            bool(first)
            and self._members[first] == {member}
            and not (first[-1].is_function or first[-1].is_found)
            and self._statements[first] <= MAX_AROUND_LAYER
        )
        # A tied weight has one name for all its uses; the first use gives a truer one.
        inside = path_of(first[:-1] if is_leaf else first)
        is_tied = len(set(map(path_of, stacks))) > 1
        is_foreign = is_tied or named[: len(inside)] != inside
        if named and not (is_foreign and is_leaf and member.is_layer):
            return named, True
        if is_leaf and member.is_layer:
            return path_of(first), True
        shared = common_stack(stacks) if is_tied else first
        if member.is_copyable and shared and self._members[shared] == {member}:
            if self._statements[shared] <= 2:
                shared = shared[:-1]  # not worth a module of its own
        return (*path_of(shared), member.hint), False

    def _build(self, wanted: dict[Member, tuple[Path, bool]]) -> None:
        layers: dict[Path, Member] = {}
        for member, (path, is_original) in wanted.items():
            if is_original:
                layers.setdefault(path, member)
        entries: dict[Path, list[tuple[str, Module | Member, bool]]] = {}
        for member, (path, _) in wanted.items():
            parent: Path = ()
            for end in range(1, len(path)):
                if path[:end] in layers:
                    continue  # a layer has no room for children, so they go beside it
                if path[:end] not in self.modules:
                    self.modules[path[:end]] = module = Module()
                    name = "_".join(path[len(parent) : end])
                    entries.setdefault(parent, []).append((name, module, True))
                parent = path[:end]
            is_fixed = layers.get(path) is member
            entries.setdefault(parent, []).append(
                ("_".join(path[len(parent) :]), member, is_fixed)
            )
        for path, module in self.modules.items():
            module.children = _named(entries.get(path, []))
            for name, child in module.children.items():
                if isinstance(child, Module):
                    child.path = (*module.path, name)

    def attach_outsiders(self) -> None:
        """Spare blocks an argument for a layer that only the module around them calls."""
        for path, member in self.root.members():
            callers = {path_of(self.stacks[s]) for s in self.flow.member_users[member]}
            caller = self.modules.get(callers.pop()) if len(callers) == 1 else None
            holder = self.modules.get(path[:-1])
            if not (member.is_layer and caller and holder and not holder.length):
                continue
            between = path[len(caller.path) : -1]
            is_in_block = caller.access(path) and any(map(str.isdigit, between))
            if is_in_block and caller.routines and holder.routines:
                caller.attached[path], member.is_attached = member, True


def _substitute(statement: Statement, old: Member, new: Member) -> None:
    statement.rewrite(
        lambda e: Reference(new) if type(e) is Reference and e.label is old else None
    )


def _named(
    entries: list[tuple[str, Module | Member, bool]],
) -> dict[str, Module | Member]:
    """Valid, distinct attribute names. Those that the original had are served first."""
    numbered = {
        name: child
        for name, child, _ in entries
        if name.isascii()
        and name.isdigit()
        and len(name) < 9
        and name == str(int(name))
    }
    indices = sorted(map(int, numbered))
    is_dense = all(b - a <= MAX_GAP for a, b in zip([-1, *indices], indices))
    tensors = [isinstance(c, Member) and not c.is_layer for c in numbered.values()]
    if not is_dense or any(tensors):
        numbered = {}
    namespace = Namespace([*MODULE_ATTRIBUTES, *(_LIST_ATTRIBUTES if numbered else ())])
    names: dict[int, str] = {}
    for index in sorted(range(len(entries)), key=lambda i: not entries[i][2]):
        name, child, _ = entries[index]
        if numbered.get(name) is not child:
            # Names with a leading underscore are kept unless torch could be using them.
            name = identifier(re.sub(_PRIVATE_TO_TORCH, "", name), "item")
            name = namespace.claim(f"{name}_" if name in MODULE_ATTRIBUTES else name)
        names[index] = name
    return {names[index]: child for index, (_, child, _) in enumerate(entries)}
