"""Turn the tree of parts into stacks of module calls, inside those that the file names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.discover.scopes import (
    Level,
    Stack,
    Stacks,
    original_path,
    path_of,
)
from onnx_import.codegen.hierarchy.structure.parts import (
    BLOCKS,
    Group,
    Part,
    group,
    opened,
)
from onnx_import.codegen.hierarchy.structure.stages import runs_in_turn
from onnx_import.codegen.naming.hints import plural
from onnx_import.codegen.naming.members import carried_name
from onnx_import.codegen.naming.roles import Step, is_stft
from onnx_import.codegen.python.namespace import Namespace
from onnx_import.codegen.python.statements import Statement, walk
from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import Path

_LISTED = ("stage", "head", "up", "down", "exchange")  # as soon as there are two
MAX_NUMBERED = 3  # modules of one name, beyond which they go into a list


class Paths:
    def __init__(self, flow: Dataflow, stacks: Stacks) -> None:
        self.flow, self.stacks = flow, stacks
        self.roles: dict[frozenset[Member], str] = {}  # for the modules that have names
        self.listed: set[str] = set()  # the titles of blocks that form lists
        self.titles = Counter[str]()
        self.names: dict[Path, Namespace] = {}
        self.held: dict[Path, set[Member]] = {}
        for statement, stack in stacks.items():
            own = self._weights(statement)
            for path in {*map(original_path, own), path_of(stack)}:
                for end, name in enumerate(path):
                    self.names.setdefault(path[:end], Namespace()).taken.add(name)
            for path in [(), *(level.path for level in stack)] if own else ():
                self.held.setdefault(path, set()).update(own)

    def _weights(self, statement: Statement) -> list[Member]:
        return [m for m in self.flow.members[statement] if not m.is_copyable]

    def _members(self, part: Part) -> list[Member]:
        return [m for statement in _statements(part) for m in self._weights(statement)]

    def settle(self, parts: list[Part]) -> list[Part]:
        """Place the groups that lie within one module and move no key; return them."""
        for part in _groups(parts):
            self.titles.update(filter(None, [part.title]))
            if part.name == "blocks" and part.children[1:]:
                self.listed.update(child.title for child in part.children)
        homes: dict[Stack, list[Part]] = {}
        pending = parts[::-1]
        while pending:
            part = pending.pop()
            members = frozenset(self._members(part))
            if part.kind in (*BLOCKS, Group.GATE, Group.ATTENTION, Group.MLP):
                self.roles.setdefault(members, part.title)
            home, *others = {self.stacks[s] for s in _statements(part)} or {()}
            is_free = not others and not any(m.original_name for m in members)
            is_all = members == self.held.get(path_of(home))
            is_list = part.kind is Group.LIST and len(part.children) > 1
            if is_free and (is_list or not (part.children and is_all)):
                homes.setdefault(home, []).append(part)
            else:
                pending += part.children[::-1]
        for home, found in homes.items():
            self._place(found, home)
        return [part for found in homes.values() for part in found if part.children]

    def _place(self, parts: list[Part], stack: Stack) -> None:
        path = path_of(stack)
        parts = [self._simplified(part) for part in opened(parts, Group.LOOSE)]
        named: dict[str, list[Part]] = {}
        for part in parts:
            self._assign(part, stack)
            if part.kind is Group.FUNCTION:
                self._place_function(part, stack)
            elif name := self._name(part, stack):
                named.setdefault(name, []).append(part)
        if len(named.get("blocks", ())) > 1 or {"blocks", "stage"} <= named.keys():
            stages = named.pop("blocks") + named.get("stage", [])
            named["stage"] = sorted(stages, key=lambda part: part.order)
        namespace = self.names.setdefault(path, Namespace())
        for name, alike in named.items():
            twins = self._twins(alike)
            if _form_a_list(name, [calls[0] for calls in twins]):
                items = namespace.claim(
                    name if name in ("up", "down") else plural(name)
                )
                self._place_list(group(alike, Group.LIST), stack, (*path, items))
            elif stack or any(part.children or part.name for part in alike):
                for number, calls in enumerate(twins, 1):
                    own = namespace.claim(f"{name}{number}" if twins[1:] else name)
                    self._place_calls(calls, stack, (*path, own))

    def _name(self, part: Part, stack: Stack) -> str:
        """For its attribute, before any number. Nothing leaves a layer its own."""
        if part.children:
            default = "block" if part.kind in BLOCKS else "module"
            return (part.name or default) if part.weights else ""
        if (layer := self._layer(part)) is None:
            return ""
        title = stack[-1].class_name if stack else ""
        # Like modules must have like attributes, whatever the file calls them.
        if (
            not part.name
            and self.titles[title] < 2
            and (not stack or stack[-1].is_found)
        ):
            part.name = carried_name(layer) or ("stft" if is_stft(part.node) else "")
        is_numbered = layer.hint in ("conv", "deconv") or (stack and stack[-1].is_found)
        return part.name or (layer.hint if is_numbered else "")

    def _simplified(self, part: Part) -> Part:
        """A list of one block is that block, unless its like come in lists elsewhere."""
        if part.name != "blocks" or part.kind is not Group.LIST:
            return part
        first, *others = part.children
        if others and len(self._twins(part.children)) == 1:
            part.name = "block"
        return part if others or first.title in self.listed else first

    def _twins(self, parts: list[Part]) -> list[list[Part]]:
        """Parts with the very same weights are calls of one module."""
        found: dict[Hashable, list[Part]] = {}
        for part in parts:
            found.setdefault(tuple(self._members(part)) or part, []).append(part)
        return list(found.values())

    def _place_list(self, part: Part, stack: Stack, path: Path) -> None:
        twins = self._twins(part.children)
        if len(twins) == 1 < len(part.children):
            self._place_calls(twins[0], stack, path)
            return
        if part.kind is Group.LIST and len(twins) == len(part.children):
            if runs_in_turn(part.children):
                stack = (*stack, Level(path, class_name=part.title))
        for index, calls in enumerate(twins):
            self._place_calls(calls, stack, (*path, str(index)))

    def _place_calls(self, calls: list[Part], stack: Stack, path: Path) -> None:
        for call, part in enumerate(calls):
            if part.kind in (Group.LIST, Group.COLLECTION):
                self._place_list(part, stack, path)
            elif part.children:
                self.names.pop(path, None)  # an earlier call has claimed the same names
                level = Level(path, str(call), part.title, is_found=True)
                self._place(part.children, (*stack, level))
            elif path[-1].isdigit():
                self._assign(part, (*stack, Level(path, str(call))))
            elif layer := self._layer(part):
                layer.hint = path[-1]

    def _place_function(self, part: Part, stack: Stack) -> None:
        path = (*path_of(stack), part.title)
        level = Level(path, str(part.order), part.title, is_function=True)
        self._assign(part, (*stack, level))

    def _assign(self, part: Part, stack: Stack) -> None:
        self.stacks.update(dict.fromkeys(_statements(part), stack))

    def _layer(self, leaf: Part) -> Member | None:
        layers = [member for member in self._members(leaf) if member.is_layer]
        is_own = len(layers) == 1 and leaf.kind is not Step.CONTROL
        return layers[0] if is_own else None


def _form_a_list(name: str, parts: list[Part]) -> bool:
    if name in _LISTED:
        return len(parts) > 1
    # Branches are unlike each other, so each deserves an attribute for longer.
    most = 2 * MAX_NUMBERED if name == "branch" else MAX_NUMBERED
    return len(parts) > most and all(part.children for part in parts)


def _groups(parts: list[Part]) -> Iterator[Part]:
    for part in parts:
        if part.children:
            yield part
            yield from _groups(part.children)


def _statements(part: Part) -> Iterator[Statement]:
    return walk(statement for leaf in part.leaves for statement in leaf.statements)
