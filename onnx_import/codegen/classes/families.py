"""Which instances may share a class, and in which order they are folded."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from string import digits
from typing import NamedTuple

from onnx_import.codegen.state.tree import Module, Routine

Unit = Module | Routine  # what becomes a class, or a plain function

MIN_ROW = 4
MAX_LAYOUTS = 64  # sets of children that a module is compared with


class Family(NamedTuple):
    units: list[Unit]
    are_bodies: bool  # each is an nn.Sequential, and all that some one class holds


def parts_of(unit: Unit) -> list[Unit]:
    """The functions that it calls and the modules that it holds."""
    routines = unit.routines if isinstance(unit, Module) else [unit]
    parts: list[Unit] = [c for r in routines for c in r.calls.values() if not c.module]
    if isinstance(unit, Module):
        parts += [c for c in unit.children.values() if isinstance(c, Module)]
    return parts


def bottom_up(unit: Unit) -> Iterator[Unit]:
    for part in parts_of(unit):
        yield from bottom_up(part)
    yield unit


def families(model: Module) -> Iterator[Family]:
    """Instances of one idea together, and after all their parts.

    A family that also occurs inside itself comes in several portions.
    """
    units = list(bottom_up(model))
    parents = {part: unit for unit in units for part in parts_of(unit)}
    waiting = {unit: len(parts_of(unit)) for unit in units}
    keys = _keys(units)
    left: dict[Hashable, int] = {}
    ready: dict[Hashable, list[Unit]] = {}
    position = {unit: index for index, unit in enumerate(units)}
    for unit in units:
        left[keys[unit]] = left.get(keys[unit], 0) + 1
        if not waiting[unit]:
            ready.setdefault(keys[unit], []).append(unit)
    while ready:
        whole = (key for key, some in ready.items() if len(some) == left[key])
        key = next(whole, next(iter(ready)))
        family = sorted(ready.pop(key), key=position.__getitem__)
        left[key] -= len(family)
        yield Family(family, isinstance(key, tuple) and key[0] == "body")
        for parent in (parents[unit] for unit in family if unit is not model):
            waiting[parent] -= 1
            if not waiting[parent]:
                ready.setdefault(keys[parent], []).append(parent)


def _layout(module: Module) -> frozenset[str]:
    """The names of its children. A long row such as `layer1` to `layer6` is one."""
    stems = {name.rstrip(digits) for name in module.children}
    if len(stems) == 1 and len(module.children) >= MIN_ROW:
        return frozenset(f"{stem}*" for stem in stems)
    return frozenset(module.children)


def _keys(units: list[Unit]) -> dict[Unit, Hashable]:
    """The name of the class where that is known, else the names of the children."""
    unnamed = [u for u in units if isinstance(u, Module) and not u.class_hint]
    layouts = dict.fromkeys(_layout(m) for m in unnamed if not m.length)
    widest: list[frozenset[str]] = []
    covering = {}
    for layout in sorted(layouts, key=len, reverse=True):
        wider = (
            w for w in widest[:MAX_LAYOUTS] if layout <= w and len(w) <= 2 * len(layout)
        )
        covering[layout] = next(wider, layout)
        if covering[layout] is layout:
            widest.append(layout)
    bodies = {
        child: unit.class_hint
        for unit in units
        if isinstance(unit, Module) and unit.class_hint and len(unit.children) == 1
        for child in unit.children.values()
        if isinstance(child, Module) and child.length and not unit.length
    }
    keys: dict[Unit, Hashable] = {}
    for unit in units[:-1]:
        inner = frozenset(keys[part] for part in parts_of(unit))
        if isinstance(unit, Routine):
            keys[unit] = "function", inner
        elif unit in bodies:
            keys[unit] = "body", bodies[unit]
        elif unit.length:
            keys[unit] = "list", unit.class_hint, inner
        else:
            keys[unit] = unit.class_hint or covering[_layout(unit)]
    return keys | {units[-1]: None}
