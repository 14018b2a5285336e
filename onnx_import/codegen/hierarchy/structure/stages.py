"""Group a chain's blocks into lists and stages, and its long plain runs into lists."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from onnx_import.codegen.hierarchy.discover.sequential import as_layer
from onnx_import.codegen.hierarchy.structure.parts import (
    BLOCKS,
    Group,
    Part,
    Wiring,
    group,
    tokens,
    weighted,
)
from onnx_import.codegen.naming.roles import Step
from onnx_import.ir.nodes.quantize import FakeQuantize

MIN_RUN = 4  # layers in a row that are worth an nn.Sequential
MAX_TRANSITION = 2  # layers between two stages
MAX_STEPS = 10  # parts between two stages


def into_lists(chain: list[Part]) -> list[Part]:
    result: list[Part] = []
    for is_block, run in itertools.groupby(chain, lambda part: part.kind in BLOCKS):
        parts = list(run)
        result += (
            [group(parts, Group.LIST, name="blocks")] if is_block else _runs(parts)
        )
    return result


def _runs(parts: list[Part]) -> Iterator[Part]:
    for is_layer, run in itertools.groupby(parts, is_callable):
        steps = list(run)
        if is_layer and sum(bool(step.layers) for step in steps) >= MIN_RUN:
            yield group(steps, Group.LIST, name="layers")
        else:
            yield from steps


def is_callable(part: Part) -> bool:
    """Whether it can be an item of an nn.Sequential."""
    if len(part.inputs) != 1 or part.kind in (Group.LOOSE, Group.FUNCTION):
        return False
    if part.children:
        return True
    first, *others = part.statements
    return not others and (part.is_layer_call or as_layer(first) is not None)


def runs_in_turn(parts: list[Part]) -> bool:
    """Whether an nn.Sequential can run them: each takes the one before, and that alone."""
    wiring = Wiring(parts)
    is_chain = all(wiring.after(a) is b for a, b in itertools.pairwise(parts))
    return is_chain and all(map(is_callable, parts))


def as_module(parts: list[Part], title: str, name: str) -> Part:
    """An nn.Sequential if the parts allow it, else a class."""
    if len(parts) == 1 and parts[0].layers:
        parts[0].name = name
        return parts[0]
    if runs_in_turn(parts) and all(part.kind is not Group.LIST for part in parts):
        return group(parts, Group.LIST, title, name)
    return group(parts, Group.MODULE, title, name)


def into_stages(chain: list[Part]) -> list[Part]:
    """A stage is a list of blocks with the few steps before it that change the size."""
    lists = [index for index, part in enumerate(chain) if part.name == "blocks"]
    if not lists:
        return chain
    gaps = [chain[a + 1 : b] for a, b in zip([-1, *lists], [*lists, len(chain)])]
    start = next(
        (i for i, p in enumerate(gaps[0]) if p.layers or p.is_strided), lists[0]
    )
    result, gaps[0] = gaps[0][:start], gaps[0][start:]
    heads, tails = _split_gaps(gaps)
    stem = gaps[0][: len(gaps[0]) - len(heads[0])]
    if stem and stem[0].conv and stem[0].depth <= stem[0].weights:
        stem = [as_module(stem, "Stem", "stem")]
    result += stem
    is_staged = any(heads) and all(map(_is_transition, heads[1:]))
    for index, head, tail in zip(lists, heads, tails):
        if is_staged and any(type(p.node) is not FakeQuantize for p in weighted(head)):
            name = "downsample" if any(p.is_strided for p in head) else "transition"
            head = [as_module(head, name.title(), name)]
        parts = [*head, chain[index], *tail]
        result += [_stage(parts)] if is_staged else parts
    return result + gaps[-1][len(tails[-1]) :]


def _stage(parts: list[Part]) -> Part:
    steps = [
        step for p in parts for step in (p.children if p.name == "blocks" else [p])
    ]
    if runs_in_turn(steps):
        return group(steps, Group.LIST, "Stage", "stage")
    return group(parts, Group.MODULE, "Stage", "stage")


def _is_transition(parts: list[Part]) -> bool:
    layers = [part for part in weighted(parts) if part.kind is not Step.NORM]
    is_short = len(layers) <= MAX_TRANSITION and len(parts) <= MAX_STEPS
    return is_short and bool(layers or any(part.is_strided for part in parts))


def _split_gaps(gaps: list[list[Part]]) -> tuple[list[list[Part]], list[list[Part]]]:
    """What each list of blocks takes of the steps before it, and of those after it."""
    first, *between, last = gaps
    length = len(first)
    # If the gaps end as the chain starts, each stage starts so, and the rest ends one.
    if between and first and all(tokens(g[-length:]) == tokens(first) for g in between):
        tails = [gap[:-length] for gap in between]
        common = itertools.takewhile(
            lambda p: p[0].token == p[1].token, zip(last, tails[-1])
        )
        return [gap[-length:] for gap in gaps[:-1]], [*tails, [a for a, _ in common]]
    is_own = bool(first) and first[-1].conv is not None and first[-1].is_strided
    is_stem = is_own and first[-1].depth <= first[-1].weights
    head = first[-1:] if is_own and not is_stem else []
    return [head, *between], [[] for _ in gaps[1:]]
