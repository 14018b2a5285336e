"""Arrange what lies in no block: a trunk of stages, junctions and heads."""

from __future__ import annotations

import itertools

from onnx_import.codegen.hierarchy.structure.chains import (
    Pattern,
    chains_of,
    into_blocks,
)
from onnx_import.codegen.hierarchy.structure.exchanges import merge_exchanges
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
from onnx_import.codegen.hierarchy.structure.regions import acts_as_activation, cone
from onnx_import.codegen.hierarchy.structure.stages import (
    as_module,
    into_lists,
    into_stages,
)
from onnx_import.codegen.hierarchy.structure.walks import PROJECTIONS
from onnx_import.codegen.naming.roles import Step
from onnx_import.codegen.python.statements import walk
from onnx_import.ir.nodes.control import Repetition

MAX_ADAPTER = 2  # parts with weights that only bring a tensor into shape for a join
MAX_UNIT = 4  # layers of such a part
MIN_LOOP = 12  # statements that make a loop worth a module
MIN_POSTPROCESSING = 24  # leaves

_UPSAMPLING = {Step.RESIZE, Step.DECONV}


def arrange_network(parts: list[Part], branches: set[Pattern]) -> list[Part]:
    blocks = (into_blocks(chain, branches) for chain in chains_of(parts))
    wiring = Wiring(part for chain in blocks for part in chain)
    for part in wiring.parts():
        _set_apart(part, wiring)
    merge_exchanges(wiring)
    chains, heads = _split_heads(chains_of(wiring.parts()), wiring)
    ending = {leaf: chain for chain in chains for leaf in chain[-1].leaves}
    joining = [c for c in chains if c[0].is_join and any(part.layers for part in c)]
    adapters = [
        [p for leaf in c[0].inputs for p in _adapter(ending.get(leaf, []), c[0])]
        for c in joining
    ]
    for taken, chain in zip(adapters, joining):
        end = _junction_end(chain)
        chain[:end] = [_junction(taken, chain[:end])]
    result = [
        as_module(list(opened(head, Group.BRANCHES)), "Head", "head") for head in heads
    ]
    for chain in filter(None, chains):
        result += _trunk(chain, wiring)
    result.sort(key=lambda part: part.order)
    if not heads:
        _name_head([part for part in result if part.layers])
    return result


def _name_head(layers: list[Part]) -> None:
    is_deep = any(part.children and part.kind is not Group.UNIT for part in layers)
    if is_deep and layers[-1].kind in PROJECTIONS:
        layers[-1].name = "head"


def _set_apart(part: Part, wiring: Wiring) -> None:
    """A long loop, or long arithmetic on the results, is a module of its own."""
    is_long = len(list(walk(part.statements))) >= MIN_LOOP
    if isinstance(part.node, Repetition) and part.layers and is_long:
        with_states = cone(part, None, wiring, lambda source: not source.depth)
        wiring.merge(with_states, Group.MODULE, "Recurrence", "recurrence")
    is_last = all(reader.kind is Step.OUTPUT for reader in part.readers)
    if part.kind is Group.LOOSE and is_last and len(part.leaves) >= MIN_POSTPROCESSING:
        if part.main and part.main.depth and part.layers <= 1:
            wiring.merge(part.children, Group.MODULE, "Postprocess", "postprocess")


def _is_branch(chain: list[Part], wiring: Wiring) -> bool:
    """Whether it starts from a fork, and has layers enough for a module."""
    source = wiring.main(chain[0])
    is_forked = source and source.depth and len(wiring.users(source)) > 1
    layers = sum(part.layers for part in chain)
    return bool(is_forked) and layers > 1 and not chain[0].is_join


def _split_heads(
    chains: list[list[Part]], wiring: Wiring
) -> tuple[list[list[Part]], list[list[Part]]]:
    """Heads lead from a fork towards the results, and do not lower the resolution."""
    last = max((leaf.depth for leaf in wiring.owner), default=0)
    remaining: dict[Part, int] = {}  # the most layers that follow a leaf
    for leaf in sorted(wiring.owner, key=lambda leaf: -leaf.order):
        after = (remaining.get(reader, last) + reader.layers for reader in leaf.readers)
        remaining[leaf] = max(after, default=0)
    heads = [
        chain
        for chain in chains
        if _is_branch(chain, wiring)
        and all(remaining[leaf] + leaf.layers <= 1 for leaf in chain[-1].readers)
        and all(len(part.inputs) == 1 for part in chain)
        and sum(part.kind in BLOCKS for part in chain) < 2
        and not any(part.is_strided or part.kind is Group.MODULE for part in chain)
    ]
    firsts = {head[0] for head in heads}
    others = [chain for chain in chains if chain[0] not in firsts]
    # The last head has no fork of its own, so it ends some other chain.
    for chain in others if heads else ():
        length = len(heads[0])
        if len(chain) > length and tokens(chain[-length:]) == tokens(heads[0]):
            if chain[-1].readers == heads[0][-1].readers or not chain[-1].readers:
                heads.append(chain[-length:])
                del chain[-length:]
    return others, heads


def _adapter(chain: list[Part], join: Part) -> list[Part]:
    """Take from a chain's end what only brings its result into shape for `join`."""
    if not chain or chain[-1].readers != [join] or chain[-1].is_side:
        return []
    start = len(chain)
    while start > 1 and _is_upsampling(chain[start - 1]):
        start -= 1
    is_plain = all(len(part.inputs) == 1 and part.layers <= MAX_UNIT for part in chain)
    is_short = is_plain and len(weighted(chain)) <= MAX_ADAPTER
    is_valley = start < len(chain) and any(part.is_strided for part in chain)
    if is_short and not is_valley and chain[0].main and chain[0].main.depth:
        start = 0
    elif chain[0].kind is Step.CONCAT and chain[-1].is_strided:
        start = len(chain) - 1 if chain[-1].layers <= MAX_UNIT else start
    taken, chain[start:] = chain[start:], []
    return taken


def _is_upsampling(part: Part) -> bool:
    return bool(part.steps & _UPSAMPLING) and part.layers <= MAX_UNIT


def _junction_end(chain: list[Part]) -> int:
    """After the last layer that follows the join, short of any larger module."""
    own = itertools.takewhile(lambda part: part.kind is not Group.MODULE, chain)
    layers = [index for index, part in enumerate(own) if part.weights] or [0]
    is_last = all(reader.kind is Step.OUTPUT for reader in chain[-1].readers)
    if is_last and layers[1:] and chain[layers[-1]].kind in PROJECTIONS:
        layers.pop()  # the model's head
    last = layers[-1]
    activations = itertools.takewhile(acts_as_activation, chain[last + 1 :])
    return last + 1 + len(list(activations))


def _junction(adapters: list[Part], chain: list[Part]) -> Part:
    """A join of two paths, with what leads to it and what follows."""
    if any(map(_is_upsampling, adapters)):
        title = "Up"
    elif any(part.is_strided for part in adapters):
        title = "Down"
    else:
        return group([*adapters, *into_stages(into_lists(chain))], Group.LOOSE)
    for part in adapters:
        if Step.DECONV in part.steps:
            part.name = "upsample"
        elif part.layers:
            part.name = "downsample" if part.is_strided else "lateral"
    if sum(part.kind in BLOCKS for part in chain) > 1 or len(weighted(chain)) > 3:
        chain = into_lists(chain)
    return group([*adapters, *chain], Group.MODULE, title, title.lower())


def _trunk(chain: list[Part], wiring: Wiring) -> list[Part]:
    is_plain = all(
        len(part.inputs) == 1 and part.kind not in (*BLOCKS, Group.MODULE, Step.CONTROL)
        for part in chain
    )
    if is_plain and _is_branch(chain, wiring) and len(weighted(chain)) > 1:
        title = "Stage" if any(part.is_strided for part in chain) else "Branch"
        return [as_module(chain, title, title.lower())]
    return into_stages(into_lists(chain))
