"""Which inputs hold a model's memory, and which outputs hold their next values."""

from __future__ import annotations

import dataclasses
import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import NamedTuple

from onnx_import.ir.core.graph import MainGraph, Node, Value
from onnx_import.ir.core.sizes import Size, symbols
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.control import If, Repetition
from onnx_import.ir.nodes.fused import Stack
from onnx_import.ir.nodes.recurrent import Recurrent
from onnx_import.ir.nodes.reshape import Rearrangement, Transpose
from onnx_import.ir.nodes.slicing import Concat, Gather, Slice
from onnx_import.ir.nodes.splitting import Split

MOVES = (Rearrangement, Transpose, Slice, Gather, Split, Cast)  # their operand is `x`
_MEMORY_FIELDS = ("state", "past", "cache")  # a node's last output continues these
_SOUNDS_LIKE_STATE = re.compile("state|cache|past|memory", re.IGNORECASE)


@dataclass(frozen=True)
class State:
    past: Value  # the input
    present: int | None  # which output it is fed from, if this graph has it
    # Before the first call. None stands for the batch, and what grows is 0.
    start: tuple[int | None, ...]
    axis: int | None = None  # along which it grows
    is_kept: bool = False  # the first call alone computes it, as an encoder's keys


class _Route(NamedTuple):
    """The most direct way from an input to an output."""

    detours: int  # steps that compute with it, rather than keep it
    updates: tuple[Value, ...]  # the results of the steps that add to it


def find_states(graph: MainGraph, *, predicts_tokens: bool) -> list[State]:
    """In the order of the inputs."""
    candidates = []
    for index, output in enumerate(graph.outputs):
        fitting = [value for value in graph.inputs if fits(value, output)]
        for past, route in _routes(output, fitting):
            if state := _state(past, index, output, route, predicts_tokens):
                candidates.append((route.detours, -index, state))
    states: dict[Value, State] = {}
    taken: set[int | None] = set()
    for *_, state in sorted(candidates, key=lambda candidate: candidate[:2]):
        if state.past not in states and state.present not in taken:
            states[state.past] = state
            taken.add(state.present)
    states |= {state.past: state for state in _kept(graph, list(states.values()))}
    return [states[value] for value in graph.inputs if value in states]


def fits(past: Value, present: Value) -> bool:
    if not past.shape or not isinstance(present.type, TensorType):
        return False
    return past.dtype is present.dtype and (
        present.shape is None
        or present.rank == past.rank
        and all(
            a == b or isinstance(a, Size) or isinstance(b, Size)
            for a, b in zip(past.shape, present.shape)
        )
    )


def _routes(output: Value, inputs: Sequence[Value]) -> Iterator[tuple[Value, _Route]]:
    """Search backwards, nearest first, and take detours only if there is no other way."""
    waiting, seen = deque([(output, _Route(0, ()))] if inputs else []), set()
    wanted, is_direct = set(inputs), False
    while waiting:
        value, route = waiting.popleft()
        if is_direct and route.detours:
            return
        if value in seen:
            continue
        seen.add(value)
        if value in wanted:
            yield value, route
            is_direct = is_direct or not route.detours
        if (node := value.producer) is None:
            continue
        is_move = isinstance(node, (*MOVES, If, Stack))
        kept = route if is_move else route._replace(updates=(*route.updates, value))
        waiting.extendleft((operand, kept) for operand in _continued(node, value))
        operands = [*node.inputs, *(v for g in node.subgraphs for v in g.outputs)]
        waiting.extend((operand, _Route(route.detours + 1, ())) for operand in operands)


def _continued(node: Node, result: Value) -> list[Value]:
    """The operands that live on in `result`."""
    index = node.outputs.index(result)
    kept: Sequence[Value | None]
    if isinstance(node, MOVES):
        kept = [node.x]
    elif isinstance(node, Concat | Stack):
        kept = node.parts[:1]
    elif isinstance(node, If):
        kept = [branch.outputs[index] for branch in node.subgraphs]
    elif isinstance(node, Repetition):
        kept = node.initial[index : index + 1]
    elif isinstance(node, Recurrent):
        kept = [(None, node.initial_h, node.initial_c)[index]]
    elif result is node.outputs[-1]:
        kept = [getattr(node, name, None) for name in _MEMORY_FIELDS]
    else:
        kept = []
    return [value for value in kept if isinstance(value, Value)]


def _state(
    past: Value, index: int, present: Value, route: _Route, predicts_tokens: bool
) -> State | None:
    """None unless the route proves it, or the shapes and the kind of model suggest it."""
    dims = [dim for update in route.updates for dim in update.shape or ()]
    longer = set(symbols(d for d in dims if d not in (past.shape or ())))
    start: list[int | None] = []
    axis = None
    for position, dim in enumerate(past.shape or ()):
        later = present.dim(position)
        if isinstance(dim, int):
            start.append(dim)
        elif dim.atom in longer:
            start.append(0)
            axis = position
        else:  # onnxruntime-genai leaves the head size open
            start.append(later if isinstance(later, int) else None)
    if start.count(None) > 1:
        return None
    is_proven = not route.detours and route.updates
    is_likely = predicts_tokens or _SOUNDS_LIKE_STATE.search(past.name)
    if is_proven or (is_likely and past is not present):
        return State(past, index, tuple(start), axis)
    return None


def _kept(graph: MainGraph, states: list[State]) -> Iterator[State]:
    """No data flows from such an input to its output, so their names must tell."""
    growing = [state for state in states if state.axis is not None]
    paired = {state.past for state in states}
    for value in graph.inputs if growing else ():
        if value not in paired and value.rank == growing[0].past.rank:
            if name := counterpart(graph, growing[0], value):
                names = graph.output_names
                yield dataclasses.replace(
                    growing[0],
                    past=value,
                    present=names.index(name) if name in names else None,
                    start=_like(value, growing[0].start),
                    axis=None,
                    is_kept=True,
                )


def _like(value: Value, start: Sequence[int | None]) -> tuple[int | None, ...]:
    dims = zip(value.shape or (), start)
    return tuple(dim if isinstance(dim, int) else other for dim, other in dims)


def counterpart(graph: MainGraph, example: State, past: Value) -> str | None:
    """The name that is to `past` as the example's output is to its input."""
    assert example.present is not None
    before, after = example.past.name, graph.output_names[example.present]
    shared = len(commonprefix([before[::-1], after[::-1]]))
    old, new = before[: len(before) - shared], after[: len(after) - shared]
    if old and shared and past.name.startswith(old):
        return new + past.name.removeprefix(old)
    return None
