"""Tell apart the calls of a module that runs several times, as a shared layer does."""

from __future__ import annotations

from onnx_import.codegen.hierarchy.dataflow import Dataflow
from onnx_import.codegen.hierarchy.discover.scopes import Stack, Stacks
from onnx_import.codegen.python.skeleton import statement_shape
from onnx_import.codegen.python.statements import Block


def split_repeated_calls(flow: Dataflow, stacks: Stacks) -> None:
    if any(len(users) > 1 for m, users in flow.member_users.items() if m.is_layer):
        _split(flow.statements, 0, flow, stacks)


def _split(statements: Block, depth: int, flow: Dataflow, stacks: Stacks) -> None:
    children: dict[Stack, Block] = {}
    for statement in statements:
        if len(stack := stacks[statement]) > depth:
            children.setdefault(stack[: depth + 1], []).append(statement)
    for (*outer, level), inside in children.items():
        length = len(inside) // _call_count(inside, flow)
        for start in range(0, len(inside), length):
            call = level._replace(call=f"{level.call}/{start}")
            for statement in inside[start : start + length]:
                stacks[statement] = (*outer, call, *stacks[statement][depth + 1 :])
            _split(inside[start : start + length], depth + 1, flow, stacks)


def _call_count(statements: Block, flow: Dataflow) -> int:
    """Into how many equal parts that use the same weights the statements fall."""
    used = [[m for m in flow.members[s] if not m.is_copyable] for s in statements]
    first = next((members for members in used if members), None)
    count = used.count(first) if first else 1
    if count == 1 or len(statements) % count or any(s.blocks for s in statements):
        return 1
    steps = list(zip(map(statement_shape, statements), used))
    return count if steps == steps[: len(steps) // count] * count else 1
