"""The operators with a subgraph, which take Python callables in its place."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import onnx
import torch

from onnx_import.errors import InvalidModelError, OperatorError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.types import SequenceType, TensorType, Type
from onnx_import.ir.nodes.control import slice_type
from onnx_import.ir.nodes.shared.type_joins import merge
from onnx_import.ops._eager import run
from onnx_import.ops._recorder import TENSORS, Recorder, active, failure
from onnx_import.ops._structure import leaves, map_leaves, refilled

R = TypeVar("R")
Body = Callable[..., Any]
_RESULTS = (*TENSORS, int, float)


def if_(cond: Any, then_branch: Callable[[], R], else_branch: Callable[[], R]) -> R:
    """Give the result of one of two callables, which must agree in structure and types."""
    recorder = active.get()
    if recorder is None:
        taken = then_branch if _single("If", cond, torch.bool) else else_branch
        return map_leaves(lambda path, x: _tensor(x), taken(), _RESULTS)
    graphs, paths = {}, []
    for name, branch in (("then_branch", then_branch), ("else_branch", else_branch)):
        with recorder.nested():
            result = branch()
            found = leaves(result, _RESULTS)
            paths.append([path for path, _ in found])
            graphs[name] = recorder.graph(name, [x for _, x in found])
    if paths[0] != paths[1] or not paths[0]:
        raise failure("If", [cond], "both branches must give tensors in one structure")
    return refilled(result, _RESULTS, recorder.add("If", [cond], graphs, len(paths[0])))


def loop(m: Any, cond: Any, *initial: Any, body: Body) -> tuple[Any, ...]:
    """Repeat `body(i, cond, *states) -> (cond, *states, *results)`, at most `m` times.

    Gives the final states, then each result stacked. `m` or `cond` may be None.
    """
    if recorder := active.get():
        return _record_loop(recorder, m, cond, initial, body)
    steps = itertools.count() if m is None else range(_single("Loop", m, torch.int64))
    states, rows = list(map(_tensor, initial)), []
    running = _tensor(True if cond is None else cond)
    for step in steps:
        if not _single("Loop", running, torch.bool):
            break
        given = body(torch.tensor(step), running, *states)
        running, *results = map(_tensor, _results("Loop", given, 1 + len(states)))
        states = results[: len(states)]
        rows.append(results[len(states) :])
    if not rows:
        return _without_steps(
            states, functools.partial(loop, m, cond, *initial, body=body)
        )
    return (*states, *map(torch.stack, zip(*rows)))


def _record_loop(
    recorder: Recorder, m: Any, cond: Any, initial: Sequence[Any], body: Body
) -> tuple[Any, ...]:
    states = list(map(recorder.lift, initial))
    before = [TensorType(DType.INT64, ()), TensorType(DType.BOOL, ())]
    graph = _record_body(recorder, "Loop", body, before, states, [])
    inputs = [m, True if cond is None else cond, *states]
    return tuple(recorder.add("Loop", inputs, {"body": graph}, len(graph.output) - 1))


def scan(
    *operands: Any,
    body: Body,
    num_scan_inputs: int = 1,
    scan_input_axes: Sequence[int] | None = None,
    scan_input_directions: Sequence[int] | None = None,
    scan_output_axes: Sequence[int] | None = None,
    scan_output_directions: Sequence[int] | None = None,
) -> tuple[Any, ...]:
    """Run `body(*states, *slices) -> (*states, *results)` along the last operands.

    Gives the final states, then each result stacked.
    """
    if not 0 < num_scan_inputs <= len(operands):
        raise failure("Scan", operands, f"it cannot scan {num_scan_inputs} inputs")
    count = len(operands) - num_scan_inputs
    settings = {
        "num_scan_inputs": num_scan_inputs,
        "scan_input_axes": scan_input_axes,
        "scan_input_directions": scan_input_directions,
        "scan_output_axes": scan_output_axes,
        "scan_output_directions": scan_output_directions,
    }
    attributes: dict[str, Any] = {name: x for name, x in settings.items() if x}
    reading = _courses(scan_input_axes, scan_input_directions, num_scan_inputs)
    if recorder := active.get():
        lifted = list(map(recorder.lift, operands))
        slices = [slice_type(x.value, c[0]) for x, c in zip(lifted[count:], reading)]
        graph = _record_body(recorder, "Scan", body, [], lifted[:count], slices)
        attributes["body"] = graph
        return tuple(recorder.add("Scan", lifted, attributes, len(graph.output)))
    tensors = list(map(_tensor, operands))
    columns = [
        x.unbind(axis)[::step] for x, (axis, step) in zip(tensors[count:], reading)
    ]
    states, rows = tensors[:count], []
    for items in _zipped("Scan", operands, columns):
        results = list(map(_tensor, _results("Scan", body(*states, *items), count)))
        states = results[:count]
        rows.append(results[count:])
    if not rows:
        return _without_steps(states, lambda: scan(*operands, body=body, **attributes))
    writing = _courses(scan_output_axes, scan_output_directions, len(rows[0]))
    stacked = (
        torch.stack(x[::step], axis) for x, (axis, step) in zip(zip(*rows), writing)
    )
    return (*states, *stacked)


def _courses(
    axes: Sequence[int] | None, directions: Sequence[int] | None, count: int
) -> list[tuple[int, int]]:
    """For each tensor, the axis and the step along it."""
    axes, directions = axes or [0] * count, directions or [0] * count
    if not len(axes) == len(directions) == count:
        raise OperatorError(f"Scan needs {count} axes and directions")
    return [(axis, -1 if backwards else 1) for axis, backwards in zip(axes, directions)]


def sequence_map(input_sequence: Any, *others: Any, body: Body) -> tuple[Any, ...]:
    """Run `body` on each item of the sequences, and give a sequence for each result."""
    operands = (input_sequence, *others)
    if recorder := active.get():
        lifted = list(map(recorder.lift, operands))
        types = [x.value.type for x in lifted]
        items = [t.element if isinstance(t, SequenceType) else t for t in types]
        graph = _record_body(recorder, "SequenceMap", body, [], [], items)
        return tuple(
            recorder.add("SequenceMap", lifted, {"body": graph}, len(graph.output))
        )
    if not input_sequence:
        return _without_steps([], lambda: sequence_map(*operands, body=body))
    columns = [
        x if isinstance(x, list) else [x] * len(input_sequence) for x in operands
    ]
    rows = _zipped("SequenceMap", operands, columns)
    return tuple(map(list, zip(*(_results("SequenceMap", body(*x), 1) for x in rows))))


If, Loop, Scan, SequenceMap = if_, loop, scan, sequence_map


def _record_body(
    recorder: Recorder,
    op_type: str,
    body: Body,
    before: Sequence[Type],
    states: Sequence[Any],
    after: Sequence[Type],
) -> onnx.GraphProto:
    """Trace it again until the states' types hold at every step."""
    types, first = [state.value.type for state in states], int(op_type == "Loop")
    while True:
        with recorder.nested():
            given = body(*map(recorder.input, [*before, *types, *after]))
            results = list(
                map(recorder.lift, _results(op_type, given, first + len(types)))
            )
            try:
                merged = [
                    merge(t, x.value.type) for t, x in zip(types, results[first:])
                ]
            except InvalidModelError as error:
                raise OperatorError(f"{op_type}: between steps, {error}") from None
            if merged == types:
                return recorder.graph("body", results)
        types = merged


def _results(op_type: str, given: Any, least: int) -> tuple[Any, ...]:
    results = given if isinstance(given, tuple) else (given,)
    if len(results) < least or any(result is None for result in results):
        raise OperatorError(f"{op_type}: the body must return at least {least} values")
    return results


def _zipped(
    op_type: str, operands: Sequence[Any], columns: Sequence[Sequence[Any]]
) -> list[tuple[Any, ...]]:
    if len(set(map(len, columns))) > 1:
        raise failure(op_type, operands, "the inputs differ in length")
    return list(zip(*columns))


def _tensor(x: Any) -> Any:
    return x if isinstance(x, torch.Tensor | list) else run("Identity", [x], {})


def _single(op_type: str, x: Any, dtype: torch.dtype) -> Any:
    x = _tensor(x)
    if isinstance(x, list) or x.dtype is not dtype or x.numel() != 1:
        raise OperatorError(f"{op_type}: {x!r} must be a single {dtype}")
    return x.item()


def _without_steps(states: Sequence[Any], call: Callable[[], Any]) -> tuple[Any, ...]:
    """Only tracing can tell what a body that never runs would give."""
    with Recorder().recording():
        results = call()[len(states) :]
    device = next((x.device for x in states if isinstance(x, torch.Tensor)), None)

    def empty(x: Any) -> Any:
        if isinstance(x.value.type, SequenceType):
            return []
        shape = [size if isinstance(size, int) else 0 for size in x.value.shape or [0]]
        return torch.zeros(shape, dtype=x.dtype, device=device)

    return (*states, *map(empty, results))
