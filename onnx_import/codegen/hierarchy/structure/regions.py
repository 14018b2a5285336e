"""Merge the regions that have one way in and one way out, from the innermost on."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable

from onnx_import.codegen.hierarchy.structure.parts import Group, Part, Wiring, weighted
from onnx_import.codegen.naming.roles import Step
from onnx_import.ir.nodes.unary import Unary

MAX_SPAN = 400  # parts between a fork and its join
MAX_FORMULA = 24  # leaves of a region without layers
MAX_HEIGHT = 12

_ELEMENTWISE = {Step.ACTIVATION, Step.AFFINE, Step.MULTIPLY, Step.SUM}


def merge_formulas(wiring: Wiring) -> None:
    """Regions without layers, so that each counts as one step of a chain."""
    for join in wiring.parts():
        if found := _region(join, wiring, MAX_FORMULA, lambda part: False):
            parts = found[1]
            is_small = sum(len(part.leaves) for part in parts) <= MAX_FORMULA
            if is_small and not any(part.layers for part in parts):
                merged = wiring.merge(parts, Group.LOOSE)
                if _is_rotation(join, merged):
                    merged.kind, merged.title = Group.FUNCTION, "apply_rotary"
                elif join.kind is Step.CONCAT and merged.steps == {
                    Step.POOL,
                    Step.CONCAT,
                }:
                    merged.kind, merged.title = Group.BRANCHES, "PyramidPool"


def acts_as_activation(part: Part) -> bool:
    """Also true of one that is spelt out, such as `x * sigmoid(x)`."""
    is_formula = part.kind is Group.LOOSE and part.steps <= _ELEMENTWISE
    return Step.ACTIVATION in part.steps and (
        not part.children or (is_formula and len(part.inputs) == 1)
    )


def _is_rotation(join: Part, formula: Part) -> bool:
    """`x * cos + cat([-second, first]) * sin`"""
    nodes = [leaf.node for leaf in formula.leaves]
    return (
        join.kind is Step.SUM
        and [term.kind for term in join.inputs] == [Step.MULTIPLY] * 2
        and Step.CONCAT in formula.steps
        and any(isinstance(node, Unary) and node.op == "Neg" for node in nodes)
        and len(formula.inputs) == 3
        and not formula.weights
    )


def merge_blocks(wiring: Wiring) -> None:
    for join in wiring.parts():
        found = _region(join, wiring, MAX_SPAN, lambda part: part.is_side)
        if found is None or _spans_scales(found[1], wiring):
            continue
        entry, parts = found
        if not any(part.weights for part in parts):
            continue
        kind = _kind(join, entry, parts, wiring)
        # `a(x) + b(x) + x` is one sum.
        terms = [
            part
            for part in wiring.sources(join)
            if part.kind is kind is Group.RESIDUAL and len(part.leaves) <= MAX_SPAN
            if part in parts and wiring.main(part) is entry
        ]
        children = [c for p in parts for c in (p.children if p in terms else [p])]
        wiring.merge(children, kind)


def _kind(join: Part, entry: Part, parts: list[Part], wiring: Wiring) -> Group:
    has_layers = any(part.layers for part in parts)
    if join.kind is Step.CONCAT:
        is_branched = len(weighted(parts)) > 1 or entry in wiring.sources(join)
        return Group.BRANCHES if is_branched else Group.LOOSE
    if join.kind is Step.SUM and has_layers:
        return Group.RESIDUAL
    if join.kind is Step.MULTIPLY and has_layers and entry in wiring.sources(join):
        return Group.GATE
    return Group.LOOSE


def _spans_scales(parts: list[Part], wiring: Wiring) -> bool:
    """Whether the join ends a skip connection of a U-Net or a pyramid, and no block."""
    if not any(part.is_strided for part in parts):
        return False
    return any(
        part.kind is Step.RESIZE
        or part.conv is Step.DECONV
        or (not part.is_side and len(wiring.users(part)) > 1)
        for part in parts[:-1]
    )


def _region(
    join: Part, wiring: Wiring, limit: int, joins: Callable[[Part], bool]
) -> tuple[Part, list[Part]] | None:
    """The fork that a join's operands come from, and all between, if nothing leaves."""
    operands = [] if join.children else wiring.sources(join)
    if join.kind in (Step.OUTPUT, Step.CONTROL):
        return None
    computed = [part for part in operands if not part.is_side]
    for chosen in [operands, computed] if computed != operands else [operands]:
        if len(chosen) > 1 and (found := _fork(chosen, wiring, limit)):
            entry, paths = found
            parts = cone(join, entry, wiring, joins)
            if paths.issubset(parts) and max(p.height for p in parts) < MAX_HEIGHT:
                return entry, parts
    return None


def _fork(
    operands: Iterable[Part], wiring: Wiring, limit: int
) -> tuple[Part, set[Part]] | None:
    """Where the paths of main inputs meet, and the parts on them."""
    frontier, passed = set(operands), set[Part]()
    while len(frontier) > 1:
        latest = max(frontier, key=lambda part: part.order)
        source = wiring.main(latest)
        if source is None or len(passed) > limit or latest in passed:
            return None
        passed.add(latest)
        frontier.remove(latest)
        frontier.add(source)
    return frontier.pop(), passed


def cone(
    end: Part, entry: Part | None, wiring: Wiring, joins: Callable[[Part], bool]
) -> list[Part]:
    """`end` and what only it needs, as far as that comes from `entry` or `joins` it."""
    inside, queued = {end}, {end}
    heap: list[tuple[int, int, Part]] = []
    descends = {entry: True}

    def queue_sources(part: Part) -> None:
        for source in wiring.sources(part):
            if source not in queued and source.kind is not Step.INPUT:
                queued.add(source)
                heapq.heappush(heap, (-source.order, len(queued), source))

    def comes_from_entry(start: Part) -> bool:
        path: list[Part | None] = []
        part: Part | None = start
        while entry and part and part not in descends and part.order > entry.order:
            if len(path) > MAX_SPAN:
                break
            path.append(part)
            part = wiring.main(part)
        found = part is not None and descends.get(part, False)
        descends.update(dict.fromkeys(path, found))
        return found

    queue_sources(end)
    while heap and len(inside) <= 2 * MAX_SPAN:
        *_, part = heapq.heappop(heap)
        if part is not entry and wiring.feeds_only(part, inside):
            if joins(part) or comes_from_entry(part):
                inside.add(part)
                queue_sources(part)
    return sorted(inside, key=lambda part: part.order)
