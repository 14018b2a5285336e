"""Move steps across the borders of sibling blocks, where they make those unlike."""

from __future__ import annotations

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.discover.scopes import Stacks, common_stack, path_of
from onnx_import.codegen.naming.roles import Step, is_residual_sum, step_of
from onnx_import.codegen.python.statements import Statement
from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.slicing import Concat, Gather


def hoist_shared(flow: Dataflow, stacks: Stacks) -> None:
    """Exporters compute a mask, a rotation or a bias inside the first block that needs it."""
    biases = _position_biases(flow)
    for statement in flow.statements:
        users = flow.users[statement]
        if len(users) < 2:
            continue
        for depth, level in enumerate(stacks[statement]):
            *container, index = level.path
            paths = [path_of(stacks[user])[: len(level.path)] for user in users]
            siblings = {p[-1] for p in paths if p and list(p[:-1]) == container}
            if index.isdigit() and len(siblings) > 1:
                for moved in _origin(statement, depth, flow, stacks, biases):
                    stacks[moved] = stacks[moved][:depth]
                break


def _position_biases(flow: Dataflow) -> set[Statement]:
    """Lookups in an embedding, at computed indices that depend on no weight."""
    return {
        statement
        for member, users in flow.member_users.items()
        if member.is_layer and all(_is_lookup_by_position(s, flow) for s in users)
        for statement in users
    }


def _is_lookup_by_position(statement: Statement, flow: Dataflow) -> bool:
    sources = flow.sources[statement]
    is_computed = bool(sources) and flow.prologue.issuperset(sources)
    return isinstance(statement.node, Gather) and is_computed


def _origin(
    statement: Statement,
    depth: int,
    flow: Dataflow,
    stacks: Stacks,
    biases: set[Statement],
) -> list[Statement]:
    """`statement` and what leads to it inside its block; nothing if that has a layer."""
    block = stacks[statement][: depth + 1]
    found, seen = [statement], {statement}
    for current in found:
        if not (flow.is_weightless(current) or current in biases):
            return []
        inside = [s for s in flow.sources[current] if stacks[s][: depth + 1] == block]
        found += [source for source in inside if source not in seen]
        seen.update(inside)
    return found


def hoist_growing(flow: Dataflow, stacks: Stacks) -> None:
    """A list that grows is concatenated by the module that keeps it."""
    longer: dict[
        tuple[Value, ...], Statement
    ] = {}  # by all their operands but the last
    for statement in reversed(flow.statements):
        if isinstance(statement.node, Concat) and flow.is_weightless(statement):
            operands = statement.node.inputs
            if later := longer.get(operands):
                stacks[statement] = common_stack([stacks[statement], stacks[later]])
            longer[operands[:-1]] = statement


def finish_blocks(flow: Dataflow, stacks: Stacks) -> None:
    """Optimizers fuse a block's last residual sum into the norm that follows the block."""
    for statement in filter(is_residual_sum, flow.statements):
        own, sources = stacks[statement], flow.sources[statement]
        norms = [u for u in flow.users[statement] if step_of(u.node) is Step.NORM]
        if len(sources) != 2 or not any(stacks[norm] == own for norm in norms):
            continue
        shared = common_stack(stacks[source] for source in sources)
        depth = len(common_stack([own, shared]))
        if len(shared) > depth < len(own):
            before, after = shared[depth].path, own[depth].path
            is_next = before[:-1] == after[:-1] and after[-1].isdigit()
            is_final = depth == len(own) - 1 and not after[-1].isdigit()
            if before[-1].isdigit() and (is_final or is_next and depth < len(own) - 1):
                stacks[statement] = shared[: depth + 1]
