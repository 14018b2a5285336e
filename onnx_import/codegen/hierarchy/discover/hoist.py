"""Move the work that sibling blocks share out of the block that happens to do it.

Exporters compute a mask or a rotation once, inside the first block that needs it,
which would make that block unlike the others.
"""

from __future__ import annotations

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.discover.scopes import Stacks, path_of
from onnx_import.codegen.python.statements import Statement


def hoist_shared(flow: Dataflow, stacks: Stacks) -> None:
    for statement in flow.statements:
        users = flow.users[statement]
        if len(users) < 2 or not flow.is_weightless(statement):
            continue
        for depth, level in enumerate(stacks[statement]):
            *container, index = level.path
            paths = [path_of(stacks[user])[: len(level.path)] for user in users]
            siblings = {p[-1] for p in paths if p and list(p[:-1]) == container}
            if index.isdigit() and len(siblings) > 1:
                for moved in _weightless_origin(statement, depth, flow, stacks):
                    stacks[moved] = stacks[moved][:depth]
                break


def _weightless_origin(
    statement: Statement, depth: int, flow: Dataflow, stacks: Stacks
) -> list[Statement]:
    """`statement` and what leads to it inside its block; nothing if that uses a weight."""
    block = stacks[statement][: depth + 1]
    found, seen = [statement], {statement}
    for current in found:
        if not flow.is_weightless(current):
            return []
        inside = [s for s in flow.sources[current] if stacks[s][: depth + 1] == block]
        found += [source for source in inside if source not in seen]
        seen.update(inside)
    return found
