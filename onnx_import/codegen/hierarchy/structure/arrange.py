"""Give the inside of each region its modules: chains, branches, and what joins them."""

from __future__ import annotations

from onnx_import.codegen.hierarchy.structure.chains import (
    Pattern,
    chains_of,
    into_blocks,
    pattern_of,
    with_neighbours,
)
from onnx_import.codegen.hierarchy.structure.network import arrange_network
from onnx_import.codegen.hierarchy.structure.parts import (
    BLOCKS,
    Group,
    Part,
    Wiring,
    group,
    weighted,
)
from onnx_import.codegen.hierarchy.structure.regions import cone
from onnx_import.codegen.hierarchy.structure.stages import (
    as_module,
    into_lists,
)
from onnx_import.codegen.hierarchy.structure.titles import (
    title_block,
    title_branches,
    title_gate,
)
from onnx_import.codegen.naming.roles import Step
from onnx_import.ir.nodes.slicing import Gather

MIN_BRANCH = 12  # leaves that are worth a module even without layers


class Arranger:
    def __init__(self) -> None:
        self.branches: set[Pattern] = set()

    def model(self, parts: list[Part]) -> list[Part]:
        # Residual blocks first, since their branches show what a block is in this model.
        for kinds in ([Group.RESIDUAL, Group.GATE], [Group.BRANCHES]):
            for part in parts:
                self._inside(part, kinds)
        return arrange_network(parts, self.branches)

    def _inside(self, part: Part, kinds: list[Group]) -> None:
        if part.title or not part.children:
            return
        for child in part.children:
            self._inside(child, list(Group) if part.kind in kinds else kinds)
        if part.kind not in kinds:
            return
        if part.kind is Group.GATE:
            title_gate(part)
        elif part.kind is Group.RESIDUAL:
            self._residual(part)
        elif part.kind is Group.BRANCHES:
            self._concatenated(part)

    def _residual(self, block: Part) -> None:
        if any(isinstance(p.node, Gather) and p.weights for p in block.children):
            block.kind, block.title = Group.MODULE, "Embeddings"
            block.name = "embeddings"
            return
        branches, rest = _branches(block)
        branches.sort(key=_layer_count, reverse=True)
        main, *others = [with_neighbours(branch) for branch in branches] or [[]]
        if len(pattern_of(main)) > 1 and all(
            p.conv or p.kind is Group.GATE for p in main
        ):
            self.branches.add(pattern_of(main))
        shortcuts = [
            parts for parts in others if _layer_count(parts) < _layer_count(main)
        ]
        is_residual = shortcuts or any(block.main in part.inputs for part in rest)
        block.title = title_block(
            main, "ResidualBlock" if is_residual else "ParallelSum"
        )
        if {Group.ATTENTION, Group.MLP} <= {
            p.kind for b in branches for p in b
        } and others:
            block.title = "ParallelTransformerBlock"
        elif len(others) == len(shortcuts) == 1 and weighted(others[0]):
            others = [[as_module(others[0], "Shortcut", "shortcut")]]
        if sum(part.kind in BLOCKS for part in main) > 2:
            main = into_lists(main)
        block.children = [*main, *(part for parts in others for part in parts), *rest]

    def _concatenated(self, block: Part) -> None:
        block.children = self._growing(block) or self._parallel(block)
        block.title = title_branches(block)

    def _parallel(self, block: Part) -> list[Part]:
        branches, (*shared, join) = _branches(block)
        children = self._graph(shared, is_shared=True)
        for branch in branches:
            parts = self._graph(branch)
            has_list = any(part.name == "blocks" for part in parts)
            leaves = sum(len(part.leaves) for part in parts)
            is_long = len(weighted(parts)) > 1 or leaves >= MIN_BRANCH
            if len(branches) > 1 and is_long and not has_list:
                parts = [as_module(parts, "Branch", "branch")]
            elif len(branches) > 2 and weighted(parts):
                weighted(parts)[0].name = "branch"
            children += parts
        return [*children, join]

    def _growing(self, block: Part) -> list[Part]:
        """The children, if each module reads a list and its result joins that list."""
        *parts, join = block.children
        if block.main not in join.inputs or not join.node or len(join.node.inputs) < 3:
            return []
        chains = chains_of(parts)
        gathers = [chain[0] for chain in chains if chain[0].kind is Step.CONCAT]
        bodies = [[part for part in chain if part not in gathers] for chain in chains]
        for body in bodies:
            if not weighted(body) or join not in body[-1].readers or body[0].is_join:
                return []
        if len({body[0].main for body in bodies}) < len(bodies):
            return []
        title = "DenseLayer" if gathers else ""
        layers = [self._one_module(body, title) for body in bodies]
        return [*gathers, group(layers, Group.COLLECTION, name="blocks"), join]

    def _one_module(self, chain: list[Part], title: str) -> Part:
        steps = chain if title else into_blocks(chain, self.branches)
        if len(steps) == 1:
            return steps[0]
        return group(steps, Group.BLOCK, title or title_block(steps, "ResidualBlock"))

    def _graph(self, parts: list[Part], *, is_shared: bool = False) -> list[Part]:
        """For the inside of a block."""
        chains = [into_lists(into_blocks(c, self.branches)) for c in chains_of(parts)]
        result = []
        for chain in chains:
            is_module = is_shared and sum(part.layers > 0 for part in chain) > 1
            result += [as_module(chain, "Branch", "branch")] if is_module else chain
        return result


def _layer_count(parts: list[Part]) -> int:
    return sum(part.layers for part in parts)


def _branches(block: Part) -> tuple[list[list[Part]], list[Part]]:
    """What each operand of a block's join alone needs, and the other parts."""
    wiring, join = Wiring(block.children), block.children[-1]
    joins, branches = [join], []
    for current in joins:
        for operand in wiring.sources(current):
            if not wiring.feeds_only(operand, {current}):
                continue
            if operand.kind is Step.SUM is join.kind and operand.main is not block.main:
                joins.append(operand)
            else:
                branches.append(cone(operand, None, wiring, lambda part: True))
    taken = {part for branch in branches for part in branch}
    return branches, [part for part in block.children if part not in taken]
