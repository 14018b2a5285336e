"""Merge parallel streams with the sums in which they all draw on one another."""

from __future__ import annotations

from dataclasses import dataclass, field

from onnx_import.codegen.hierarchy.structure.parts import (
    BLOCKS,
    Group,
    Part,
    Wiring,
    group,
    weighted,
)
from onnx_import.codegen.hierarchy.structure.regions import acts_as_activation
from onnx_import.codegen.hierarchy.structure.stages import as_module
from onnx_import.codegen.naming.roles import Step

MAX_PATH = 9  # parts that bring one stream into the shape of another


@dataclass
class _Total:
    """A sum of several terms, each a path from some fork."""

    steps: list[Part]
    forks: list[Part] = field(default_factory=list)
    paths: list[list[Part]] = field(default_factory=list)


def merge_exchanges(wiring: Wiring) -> None:
    by_forks: dict[frozenset[Part], list[_Total]] = {}
    for part in wiring.parts():
        if part.kind is Step.SUM and part.is_join and not _feeds_sum(part, wiring):
            total = _total(part, wiring)
            by_forks.setdefault(frozenset(total.forks), []).append(total)
    for forks, totals in by_forks.items():
        if len(forks) > 1 and len(totals) > 1:
            _merge(totals, wiring)


def _feeds_sum(part: Part, wiring: Wiring) -> bool:
    return [user.kind for user in wiring.users(part)] == [Step.SUM]


def _total(last: Part, wiring: Wiring) -> _Total:
    total, pending = _Total([last]), wiring.sources(last)[::-1]
    while pending:
        source = pending.pop()
        if source.kind is Step.SUM and _feeds_sum(source, wiring):
            total.steps.append(source)
            pending += wiring.sources(source)[::-1]
            continue
        path: list[Part] = []
        while len(wiring.users(source)) == 1 and len(path) < MAX_PATH:
            if source.is_join or (main := wiring.main(source)) is None:
                break
            path.insert(0, source)
            source = main
        total.forks.append(source)
        total.paths.append(path)
    if (after := wiring.after(last)) and acts_as_activation(after):
        total.steps.append(after)
    return total


def _merge(totals: list[_Total], wiring: Wiring) -> None:
    paths = [path for total in totals for path in total.paths]
    parts = [part for total in totals for part in total.steps]
    inside = {*parts, *(part for path in paths for part in path)}
    if not weighted(inside) or not all(map(wiring.holds, inside)):
        return
    parts += [part for path in paths if not weighted(path) for part in path]
    modules = [as_module(path, "Resample", "") for path in paths if weighted(path)]
    parts.append(group(modules, Group.COLLECTION, name="paths"))
    streams = [_blocks_up_to(fork, wiring) for fork in dict.fromkeys(totals[0].forks)]
    if all(streams) and all(wiring.holds(blocks[-1]) for blocks in streams):
        lists = [group(blocks, Group.LIST) for blocks in streams]
        parts.append(group(lists, Group.COLLECTION, name="streams"))
    wiring.merge(parts, Group.MODULE, "Exchange", "exchange")


def _blocks_up_to(last: Part, wiring: Wiring) -> list[Part]:
    blocks: list[Part] = []
    part: Part | None = last
    while part and part.kind in BLOCKS:
        blocks.append(part)
        part = wiring.before(part)
    return blocks[::-1]
