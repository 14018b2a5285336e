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
    opened,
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
        if any(
            isinstance(leaf.node, Gather) and leaf.weights for leaf in block.children
        ):
            block.kind, block.title, block.name = (
                Group.MODULE,
                "Embeddings",
                "embeddings",
            )
            return
        branches, rest = _branches(block)
        branches.sort(key=lambda parts: -sum(part.layers for part in parts))
        main, *others = [with_neighbours(branch) for branch in branches] or [[]]
        if len(pattern_of(main)) > 1 and all(
            p.conv or p.kind is Group.GATE for p in main
        ):
            self.branches.add(pattern_of(main))
        is_shorter = [
            sum(p.layers for p in o) < sum(p.layers for p in main) for o in others
        ]
        has_identity = any(block.main in part.inputs for part in rest)
        fallback = "ResidualBlock" if has_identity or any(is_shorter) else "ParallelSum"
        block.title = title_block(main, fallback)
        if any(p.kind is Group.ATTENTION for b in branches for p in b) and others:
            if any(p.kind is Group.MLP for b in branches for p in b):
                block.title = "ParallelTransformerBlock"
        elif len(others) == 1 and is_shorter[0] and weighted(others[0]):
            others = [[as_module(others[0], "Shortcut", "shortcut")]]
        if sum(part.kind in BLOCKS for part in main) > 2:
            main = into_lists(main)
        block.children = [*main, *(part for parts in others for part in parts), *rest]

    def _concatenated(self, block: Part) -> None:
        branches, (*shared, join) = _branches(block)
        if block.main in join.inputs and join.node and len(join.node.inputs) > 2:
            if children := self._growing(block.children[:-1], join):
                block.children = children
                block.title = title_branches(block)
                return
        children = self._graph(shared, is_inner=True)
        for branch in branches:
            parts = self._graph(branch)
            has_list = any(part.name == "blocks" for part in parts)
            is_long = sum(len(part.leaves) for part in parts) >= MIN_BRANCH
            if (
                len(branches) > 1
                and not has_list
                and (len(weighted(parts)) > 1 or is_long)
            ):
                parts = [as_module(parts, "Branch", "branch")]
            elif len(branches) > 2 and weighted(parts):
                weighted(parts)[0].name = "branch"
            children += parts
        block.children = [*children, join]
        block.title = title_branches(block)

    def _growing(self, parts: list[Part], join: Part) -> list[Part]:
        """Modules whose results all join the list that is concatenated at the end."""
        chains = chains_of(sorted(parts, key=lambda part: part.order))
        gathers = [chain[0] for chain in chains if chain[0].kind is Step.CONCAT]
        is_fanned = sum(chain[0].main is chains[0][0].main for chain in chains) > 1
        if (is_fanned and not gathers) or any(
            join not in c[-1].readers for c in chains
        ):
            return []
        layers = []
        for chain in chains:
            steps = into_blocks([p for p in chain if p not in gathers], self.branches)
            if not weighted(steps):
                return []
            if gathers:
                steps = list(opened(steps, Group.BLOCK))
            title = "DenseLayer" if gathers else title_block(steps, "ResidualBlock")
            is_whole = len(steps) == 1 and steps[0].layers
            layers.append(steps[0] if is_whole else group(steps, Group.BLOCK, title))
        return [*gathers, group(layers, Group.COLLECTION, name="blocks"), join]

    def _graph(self, parts: list[Part], *, is_inner: bool = False) -> list[Part]:
        """For the inside of a block."""
        chains = [into_lists(into_blocks(c, self.branches)) for c in chains_of(parts)]
        result = []
        for chain in chains:
            is_module = is_inner and sum(part.layers > 0 for part in chain) > 1
            result += [as_module(chain, "Branch", "branch")] if is_module else chain
        return result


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
