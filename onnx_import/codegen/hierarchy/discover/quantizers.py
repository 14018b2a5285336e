"""Place the quantizers that a tool put between the modules of the original."""

from __future__ import annotations

from collections import Counter

from onnx_import.codegen.hierarchy.dataflow import Dataflow, origin_of
from onnx_import.codegen.hierarchy.discover.scopes import Stacks
from onnx_import.ir.nodes.quantize import FakeQuantize


def place_quantizers(flow: Dataflow, stacks: Stacks) -> None:
    """Each follows the step whose result it rounds, but makes no module of that step."""
    quantizers = {s: None for s in flow.statements if type(s.node) is FakeQuantize}
    if not quantizers:
        return
    steps = Counter(
        stack[:end]
        for statement, stack in stacks.items()
        if statement not in quantizers
        for end in range(1, len(stack) + 1)
    )
    for statement in quantizers:
        stack, sources = stacks[statement], flow.sources[statement]
        if not origin_of(statement).scope:
            stack = stacks[sources[0]] if sources else ()
            while stack and steps[stack] <= 1:
                stack = stack[:-1]
        # In a list it may stay, since the list's other items keep their places.
        elif stack and steps[stack] <= 1 and not stack[-1].path[-1].isdigit():
            stack = stack[:-1]
        stacks[statement] = stack
