"""Group the parts of a chain, in which each feeds only the next, into blocks."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from onnx_import.codegen.hierarchy.structure.parts import (
    BLOCKS,
    Group,
    Part,
    Wiring,
    group,
    opened,
    tokens,
    weighted,
)
from onnx_import.codegen.hierarchy.structure.regions import acts_as_activation
from onnx_import.codegen.hierarchy.structure.titles import title_block, title_layer
from onnx_import.codegen.naming.roles import Step

MAX_PERIOD = 12  # parts of a block that only repetition shows

MAX_SPELT = 4  # repeats of one layer and its steps that need no class

Pattern = tuple[Hashable, ...]
_SEPARABLE: set[Pattern] = {
    ((Step.DEPTHWISE, first), (Step.POINTWISE, second))
    for first in (True, False)
    for second in (True, False)
}


def chains_of(parts: list[Part]) -> list[list[Part]]:
    """A chain ends at a fork, and before a join."""
    wiring = Wiring(parts)
    chains: dict[Part, list[Part]] = {}  # by their last parts
    for part in parts:
        before = wiring.before(part)
        goes_on = before and before in chains and before.kind is not Step.INPUT
        if before and goes_on and not part.is_join and part.kind is not Step.OUTPUT:
            chains[part] = chains.pop(before)
            chains[part].append(part)
        else:
            chains[part] = [part]
    return sorted(chains.values(), key=lambda chain: chain[0].order)


def into_blocks(chain: list[Part], branches: set[Pattern]) -> list[Part]:
    """`branches` are the convolutions of the residual blocks that the model has."""
    chain = _with_endings(chain)
    chain = with_neighbours(chain)
    chain = _paired(chain)
    for patterns in (branches, _SEPARABLE):
        chain = list(_matched(chain, patterns))
    return list(_repeated(chain))


def pattern_of(branch: list[Part]) -> Pattern:
    """A gate is left out, as blocks have one or not."""
    return tokens(part for part in branch if part.kind is not Group.GATE)


def _extended(block: Part, before: list[Part], after: list[Part]) -> Part:
    parts = [*before, *block.children, *after]
    assert isinstance(block.kind, Group)
    return group(parts, block.kind, block.title, block.name)


def _with_endings(chain: list[Part]) -> list[Part]:
    """A residual block ends with the activation or the norm after its sum."""
    result: list[Part] = []
    for part in chain:
        block = result[-1] if result else None
        if (
            block
            and block.kind is Group.RESIDUAL
            and block.children[-1].kind is Step.SUM
        ):
            is_sublayer = block.title in ("AttentionBlock", "FeedForwardBlock")
            is_bare = is_sublayer and all(
                c.kind is not Step.NORM for c in block.children
            )
            if acts_as_activation(part) or (part.kind is Step.NORM and is_bare):
                result[-1] = _extended(block, [], [part])
                continue
        result.append(part)
    return result


def with_neighbours(chain: list[Part]) -> list[Part]:
    """Branches take the convolution that they start from, then the one that merges them."""
    result: list[Part] = []
    for part in chain:
        start = _branching_start(result, part) if part.kind is Group.BRANCHES else []
        del result[len(result) - len(start) :]
        if start:
            start[0].name = "conv_in"
        result.append(_extended(part, start, []) if start else part)
    chain, result = result, []
    for part in chain:
        block = result[-1] if result else None
        is_merge = part.conv in (Step.POINTWISE, Step.CONV) and not part.is_strided
        if is_merge and block and block.kind is Group.BRANCHES:
            if block.children[-1].kind is Step.CONCAT and block.title != "DenseBlock":
                part.name = "conv_out"
                result[-1] = _extended(block, [], [part])
                continue
        result.append(part)
    return result


def _branching_start(before: list[Part], block: Part) -> list[Part]:
    count = 2 if before and before[-1].kind is Step.SPLIT else 1
    start = before[-count:]
    if not start or start[0].conv is not Step.POINTWISE:
        return []
    is_kept = block.main in block.children[-1].inputs
    is_shallow = all(part.conv for part in block.children[:-1])
    return start if is_kept or is_shallow or count == 2 else []


def _paired(chain: list[Part]) -> list[Part]:
    """An MLP's residual branch forms a layer with those that mix the tokens before it."""
    result: list[Part] = []
    index = 0
    while index < len(chain):
        part, index = chain[index], index + 1
        start = _layer_start(result) if part.title == "FeedForwardBlock" else None
        if start is None or tokens(result[start].children) == tokens(part.children):
            result.append(part)
            continue
        parts = [*result[start:], part]
        sublayers = [p for p in parts if p.kind is Group.RESIDUAL]
        # A layer that changes the shape between its halves changes it back.
        following = chain[index : index + len(parts) - len(sublayers)]
        if following and _restores_shape(following, parts[0]):
            parts += following
            index += len(following)
        title = title_layer(sublayers)
        result[start:] = [
            group(list(opened(parts, Group.RESIDUAL)), Group.BLOCK, title)
        ]
    return result


def _restores_shape(steps: list[Part], block: Part) -> bool:
    before, after = block.children[-1].node, steps[-1].node
    if not (before and after and all(step.kind is Step.LAYOUT for step in steps)):
        return False
    return before.output.rank == after.output.rank


def _layer_start(before: list[Part]) -> int | None:
    """The nearest residual branch, or the attention that leads up to it."""
    found: list[int] = []
    for index in range(len(before) - 1, max(len(before) - MAX_PERIOD, -1), -1):
        if before[index].kind is Group.RESIDUAL:
            found.append(index)
        elif before[index].kind is not Step.LAYOUT:
            break
    attending = [i for i in found[:2] if before[i].title == "AttentionBlock"]
    return attending[-1] if attending else next(iter(found), None)


def _matched(chain: list[Part], patterns: set[Pattern]) -> Iterator[Part]:
    """Blocks that lack their residual, as where the resolution changes."""
    longest = max(map(len, patterns), default=0) + 1
    index = 0
    while index < len(chain):
        stops = range(min(index + longest, len(chain)), index + 1, -1)
        runs = (chain[index:stop] for stop in stops if chain[index].conv)
        run = next((r for r in runs if pattern_of(r) in patterns and _is_block(r)), [])
        yield (
            group(run, Group.BLOCK, title_block(run, "ResidualBlock"))
            if run
            else chain[index]
        )
        index += len(run) or 1


def _is_block(run: list[Part]) -> bool:
    """Plain convolutions in a row may look like a block's by chance."""
    if any(part.conv is Step.DEPTHWISE for part in run):
        return True
    return len(set(tokens(run))) > 1 and not any(part.is_strided for part in run)


def _repeated(chain: list[Part]) -> Iterator[Part]:
    """Whatever else repeats back to back."""
    marks = tokens(chain)
    index = 0
    while index < len(chain):
        period, count = _repeat_at(index, chain, marks)
        for start in range(index, index + period * count, period):
            parts = chain[start : start + period]
            yield group(parts, Group.BLOCK, "Block") if count > 1 else parts[0]
        index += period * count


def _repeat_at(index: int, chain: list[Part], marks: Pattern) -> tuple[int, int]:
    if not chain[index].layers:
        return 1, 1
    for period in range(2, MAX_PERIOD + 1):
        unit, count = marks[index : index + period], 1
        while marks[index + count * period : index + (count + 1) * period] == unit:
            count += 1
        parts = chain[index : index + period]
        if count == 1:
            continue
        blocks = [part for part in parts if part.kind in BLOCKS]
        is_stage = blocks and (
            len(set(tokens(blocks))) < len(blocks)
            or len(blocks) == len(parts)
            or any(part.is_strided for part in chain[index : index + count * period])
        )
        is_enough = count > MAX_SPELT or len(weighted(parts)) > 1
        return (
            (period, count)
            if is_enough and len(set(unit)) > 1 and not is_stage
            else (1, 1)
        )
    return 1, 1
