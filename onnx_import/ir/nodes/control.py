"""Branches and loops."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from typing import NamedTuple, Self

import onnx

from onnx_import.errors import InvalidModelError, OnnxImportError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Value, constant
from onnx_import.ir.core.shapes import most_certain
from onnx_import.ir.core.sizes import Dim, Size, Symbol, formula, is_nonnegative
from onnx_import.ir.core.types import OptionalType, TensorType, Type, tensor_type
from onnx_import.ir.nodes.shared.counters import as_counted, is_successor, step_limit
from onnx_import.ir.nodes.shared.type_joins import (
    as_loose_as,
    merge,
    present,
    without_symbols,
)
from onnx_import.ir.reader.infer import read_type
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

ENDLESS = 2**62  # exporters give a while loop the largest trip count


class Control(Node):
    """Its builder works out the output types, as it builds the subgraphs."""

    types: tuple[Type, ...]

    def infer(self) -> tuple[Type, ...]:
        return self.types


class If(Control):
    """A branch is None if it cannot run, for the reason in `failure`."""

    condition: Value
    then: Graph | None
    otherwise: Graph | None
    failure: str = ""

    def keeping(self, kept: Sequence[bool]) -> Self:
        """A copy with only some of the outputs."""
        then, otherwise = (
            branch and Graph([], branch.nodes, list(compress(branch.outputs, kept)))
            for branch in (self.then, self.otherwise)
        )
        types = tuple(compress(self.types, kept))
        return self.replace(then=then, otherwise=otherwise, types=types)


@builder("If")
def if_node(raw: RawNode) -> If | list[Value]:
    """Limits: a branch that cannot work with the known sizes becomes a `raise`."""
    condition = _single(raw.input(0), DType.BOOL)
    names = ("then_branch", "else_branch")
    if condition.scalar is not None:
        raw.ignore(*names)
        return raw.inline("then_branch" if condition.scalar else "else_branch")
    start = Symbol()
    failure: OnnxImportError | None = None
    branches: list[Graph | None] = []
    for name in names:
        try:
            branches.append(raw.subgraph(name, strict=True))
        except InvalidModelError as error:
            if failure:
                raise
            branches.append(None)
            failure = error
    outputs = [branch.outputs for branch in branches if branch]
    if len(outputs[0]) != len(outputs[-1]):
        raise InvalidModelError("its branches must give as many results")
    # PyTorch's squeeze of a free size is such an If, and mostly only one rank fits after it.
    if any(a.rank != b.rank for a, b in zip(outputs[0], outputs[-1])):
        faults = [raw.owner.fault_ahead([v.type for v in each]) for each in outputs]
        if faults.count(None) == 1:
            failure = faults[0] or faults[1]
            branches[faults.index(failure)] = None
            del outputs[faults.index(failure)]
    types = tuple(
        without_symbols(merge(a.type, b.type), start)
        for a, b in zip(outputs[0], outputs[-1], strict=True)
    )
    then, otherwise = branches
    return If(
        condition=condition,
        then=then,
        otherwise=otherwise,
        failure=_blame(failure) if failure else "",
        types=types,
    )


def _blame(error: OnnxImportError) -> str:
    """A message without node names, which would keep like blocks from sharing a class."""
    return f"the model's {error.op_type or 'branch'} cannot run on this input"


def _single(value: Value, dtype: DType) -> Value:
    if value.dtype is not dtype or set(value.static_shape or ()) - {1}:
        raise InvalidModelError(f"{value!r} must be a single {dtype}")
    return value


class Repetition(Control):
    """The outputs are the final states, then what each step gave, stacked."""

    initial: tuple[Value, ...]
    body: Graph
    empty_shapes: tuple[Value, ...]  # of the stacked outputs, if there is no step

    def keeping(self, kept: Sequence[bool]) -> Self:
        """A copy with only some of the outputs, and so of the states."""
        body, count = self.body, len(self.initial)
        inputs = [*compress(body.inputs[:count], kept), *body.inputs[count:]]
        leading = [True] * (len(body.outputs) - len(kept))
        outputs = list(compress(body.outputs, [*leading, *kept]))
        return self.replace(
            initial=tuple(compress(self.initial, kept)),
            body=Graph(inputs, body.nodes, outputs),
            empty_shapes=tuple(compress(self.empty_shapes, kept[count:])),
            types=tuple(compress(self.types, kept)),
        )


class Loop(Repetition):
    """The body takes the states; it gives a condition, the states and its results."""

    count: Value | None
    condition: Value | None
    counter: Symbol  # the number of the step, as a size in the body

    @property
    def has_step(self) -> bool:
        return _has_step(self.count, self.condition)


def _has_step(count: Value | None, condition: Value | None) -> bool:
    """Whether the body is sure to run."""
    limit = count.dims[0] if count and count.dims else 0
    return not condition and (not count or is_nonnegative(limit - 1))


@builder("Loop")
def loop(raw: RawNode) -> list[Value]:
    count, condition, initial = raw.optional(0), raw.optional(1), raw.variadic(2)
    if count and (_single(count, DType.INT64).scalar or 0) >= ENDLESS:
        count = None
    if condition and _single(condition, DType.BOOL).scalar:
        condition = None
    proto, counter = raw.graph_proto("body"), Symbol("i")
    if len(proto.input) < 2:
        raise InvalidModelError("its body must take a counter and a condition")
    # The condition is true whenever the body runs.
    step = constant(_as_declared(Size.of(counter), proto.input[0]))
    running = constant(_as_declared(True, proto.input[1]), DType.BOOL)
    fixed = _passed_through(proto, len(initial))
    body, states = _loop_body(raw, initial, [step, running], fixed, counter)
    found = step_limit(condition, body.outputs[0], counter)
    if found is not None and (not count or count.dims):
        count = constant(
            formula("min", found, count.dims[0]) if count and count.dims else found
        )
        condition, body.outputs[0] = None, constant(True, DType.BOOL)
    never_stops = bool(_single(body.outputs[0], DType.BOOL).scalar)

    limit = count.dims[0] if count and count.dims else None
    is_exact = never_stops and not condition and limit is not None
    steps = limit if is_exact and is_nonnegative(limit or 0) else None
    has_step = _has_step(count, condition)
    first = 1 + len(initial)
    stacked, empty_shapes = [], []
    for value, info in zip(body.outputs[first:], proto.output[first:]):
        # Without a step, onnxruntime gives 0 for every size that is not fixed.
        item = without_symbols(value.type, counter if has_step else None)
        stacked.append(_stacked(item, 0, steps))
        known = item if value.shape is not None else read_type(info.type)
        shape = known.shape if isinstance(known, TensorType) else None
        sizes = (dim if isinstance(dim, int) else 0 for dim in shape or ())
        empty_shapes.append(constant([0, *sizes]))
    node = Loop(
        count=count,
        condition=condition,
        counter=counter,
        initial=initial,
        body=body,
        empty_shapes=() if has_step else tuple(empty_shapes),
        types=(*states, *stacked),
    )
    kept = [index not in fixed for index in range(len(node.types))]
    results = iter(raw.owner.add(node.keeping(kept), raw.origin))
    return [next(results) if own else initial[k] for k, own in enumerate(kept)]


def _loop_body(
    raw: RawNode,
    initial: Sequence[Value],
    before: Sequence[Value],
    fixed: Collection[int],
    counter: Symbol,
) -> tuple[Graph, list[Type]]:
    """Each integer state is taken for a size that counts the steps, until it proves none."""
    proto = raw.graph_proto("body")
    uncounted = raw.owner.uncounted_states.setdefault(id(proto), (proto, set(fixed)))[1]
    while True:
        counted = {
            k: state
            for k, value in enumerate(initial)
            if k not in uncounted and (state := as_counted(value, counter))
        }
        given = {k: initial[k] for k in fixed} | counted
        body, states = _settle(raw, initial, before=before, given=given)
        wrong = {
            k for k, v in counted.items() if not is_successor(body.outputs[1 + k], v)
        }
        if not wrong:
            break
        uncounted |= wrong
    del body.inputs[: len(before)]
    for k in counted:
        body.inputs[k] = Value(states[k])
    return body, states


def _passed_through(body: onnx.GraphProto, count: int) -> set[int]:
    """The states that never change. TensorFlow hands weights to a loop this way."""
    sources: dict[str, str] = {}
    for node in body.node:
        if node.op_type == "Identity" and not node.domain:
            for old, new in zip(node.input, node.output):
                sources[new] = sources.get(old, old)
    pairs = enumerate(zip(body.input[2:], body.output[1 : 1 + count]))
    return {k for k, (old, new) in pairs if sources.get(new.name, new.name) == old.name}


def _as_declared(item: Dim, info: onnx.ValueInfoProto) -> Dim | list[Dim]:
    return [item] if len(info.type.tensor_type.shape.dim) == 1 else item


def _settle(
    raw: RawNode,
    initial: Sequence[Value],
    *,
    before: Sequence[Value] = (),
    after: Sequence[Type] = (),
    given: Mapping[int, Value] | None = None,
) -> tuple[Graph, list[Type]]:
    """Build the body for state types that hold at every step; give the final types too.

    `before` and `after` are its other inputs. `given` has the states that are known values.
    """
    proto = raw.graph_proto("body")
    types = [value.type for value in initial]
    # An inner loop is built again with each try of the outer one. Starting from what it
    # found before keeps the time from doubling with every level.
    if seen := raw.owner.state_types.get(id(proto)):
        types = [as_loose_as(*pair) for pair in zip(types, seen[1])]
    while True:
        states = [(given or {}).get(k, type) for k, type in enumerate(types)]
        body = raw.subgraph("body", [*before, *states, *after])
        carried = body.outputs[1:] if raw.op_type == "Loop" else body.outputs
        results = [value.type for value in carried[: len(types)]]
        if len(results) < len(types):
            raise InvalidModelError(f"its body must give {len(types)} carried values")
        merged = [merge(*pair) for pair in zip(types, results)]
        if merged == types:
            break
        types = merged
    raw.owner.state_types[id(proto)] = proto, types
    return body, [
        type if isinstance(result, OptionalType) else present(type)
        for type, result in zip(types, results)
    ]


def _stacked(item: Type, axis: int, steps: Dim | None) -> TensorType:
    if not isinstance(item, TensorType):
        raise InvalidModelError(f"a {item} cannot be stacked")
    if item.shape is None:
        return item
    shape = list(item.shape)
    shape.insert(Value(item).axis(axis, 1), steps)
    return tensor_type(item.dtype, shape)


class Course(NamedTuple):
    """How a Scan moves through one of its inputs or outputs."""

    axis: int = 0
    backwards: bool = False


class Scan(Repetition):
    """The body takes the states and one slice of each scanned tensor."""

    scanned: tuple[Value, ...]
    reading: tuple[Course, ...]
    writing: tuple[Course, ...]
    length: Value | None = None  # fewer steps than slices; zeros fill the outputs up

    def keeping(self, kept: Sequence[bool]) -> Self:
        writing = tuple(compress(self.writing, kept[len(self.initial) :]))
        return super().keeping(kept).replace(writing=writing)


@builder("Scan", since=9)
def scan(raw: RawNode) -> Scan:
    operands = raw.variadic()
    count = _scanned_count(raw, operands)
    results = len(raw.graph_proto("body").output) - len(operands) + count
    reading = _courses(raw, "scan_input_axes", "scan_input_directions", count)
    writing = _courses(raw, "scan_output_axes", "scan_output_directions", results)
    return _scan_body(raw, operands, reading, writing)


@builder("Scan", until=8)
def batched_scan(raw: RawNode) -> Scan:
    """A scan over the batch, whose body is the scan over one sequence."""
    lengths, operands = raw.optional(0), raw.variadic(1)
    count = _scanned_count(raw, operands)
    results = len(raw.graph_proto("body").output) - len(operands) + count
    start = Symbol()
    batched = (*operands, lengths) if lengths else operands
    rows = [Value(slice_type(value, 0)) for value in batched]
    reading = _courses(raw, "", "directions", count)
    inner = _scan_body(raw, rows[: len(operands)], reading, (Course(),) * results)
    inner = inner.replace(length=rows[-1] if lengths else None)
    inner.attach(raw.origin, [Value(type) for type in inner.types])
    body = Graph(rows, [inner], list(inner.outputs))
    reading, writing = (Course(),) * len(rows), (Course(),) * len(body.outputs)
    return _scan_node((), [], batched, body, reading, writing, start)


def _scanned_count(raw: RawNode, operands: Sequence[Value]) -> int:
    count = raw.int("num_scan_inputs")
    if not 0 < count <= len(operands):
        raise InvalidModelError(f"it cannot scan {count} of {len(operands)} inputs")
    return count


def _courses(
    raw: RawNode, axes: str, directions: str, count: int
) -> tuple[Course, ...]:
    columns = [raw.ints(name, None) or (0,) * count for name in (axes, directions)]
    if any(len(column) != count for column in columns):
        raise InvalidModelError(f"it needs {count} axes and directions")
    return tuple(Course(axis, bool(backwards)) for axis, backwards in zip(*columns))


def slice_type(value: Value, axis: int) -> TensorType:
    if value.shape is None:
        return TensorType(value.dtype)
    axis = value.axis(axis)
    return TensorType(value.dtype, value.shape[:axis] + value.shape[axis + 1 :])


def _scan_body(
    raw: RawNode,
    operands: Sequence[Value],
    reading: tuple[Course, ...],
    writing: tuple[Course, ...],
) -> Scan:
    initial, scanned = operands[: -len(reading)], operands[-len(reading) :]
    if any(value.dtype is DType.STRING for value in scanned):
        raise UnsupportedError("scanning strings is not supported")
    start = Symbol()
    slices = [slice_type(x, course.axis) for x, course in zip(scanned, reading)]
    body, states = _settle(raw, initial, after=slices)
    return _scan_node(initial, states, scanned, body, reading, writing, start)


def _scan_node(
    initial: Sequence[Value],
    states: Sequence[Type],
    scanned: Sequence[Value],
    body: Graph,
    reading: tuple[Course, ...],
    writing: tuple[Course, ...],
    start: Symbol,
) -> Scan:
    lengths = [x.dim(course.axis) for x, course in zip(scanned, reading) if x.shape]
    steps = most_certain(lengths) if lengths else None
    items = [without_symbols(v.type, start) for v in body.outputs[len(initial) :]]
    stacked = [
        _stacked(item, course.axis, steps)
        for item, course in zip(items, writing, strict=True)
    ]
    empty_shapes = [
        constant([dim or 0 for dim in _stacked(item, course.axis, 0).shape or [0]])
        for item, course in zip(items, writing)
    ]
    return Scan(
        initial=tuple(initial),
        scanned=tuple(scanned),
        body=body,
        reading=reading,
        writing=writing,
        empty_shapes=() if isinstance(steps, int) and steps else tuple(empty_shapes),
        types=(*states, *stacked),
    )
