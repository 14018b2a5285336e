"""Sequences, which are lists, and optionals, which may be None."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Value, constant
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import (
    OptionalType,
    SequenceType,
    TensorType,
    Type,
    tensor_type,
)
from onnx_import.ir.nodes.shared.type_joins import merge, present, without_symbols
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


def _sequence(value: Value) -> SequenceType:
    type = present(value.type)
    if not isinstance(type, SequenceType):
        raise InvalidModelError(f"{value!r} is used as a sequence")
    return type


def _sequence_of(items: Sequence[Type]) -> SequenceType:
    # A size that no tensor outside the list has could not be read again.
    return SequenceType(without_symbols(functools.reduce(merge, items)))


class SequenceConstruct(Node):
    items: tuple[Value, ...]
    dtype: DType

    def infer(self) -> SequenceType:
        if not self.items:
            return SequenceType(TensorType(self.dtype), is_empty=True)
        return _sequence_of([item.type for item in self.items])


@builder("SequenceConstruct")
def sequence_construct(raw: RawNode) -> SequenceConstruct:
    return SequenceConstruct(items=raw.variadic(), dtype=raw.input(0).dtype)


@builder("SequenceEmpty")
def sequence_empty(raw: RawNode) -> SequenceConstruct:
    return SequenceConstruct(items=(), dtype=raw.dtype("dtype", DType.FLOAT32))


class SequenceInsert(Node):
    sequence: Value
    item: Value
    position: Value | None  # None appends

    def infer(self) -> Type:
        return merge(_sequence(self.sequence), _sequence_of([self.item.type]))


@builder("SequenceInsert")
def sequence_insert(raw: RawNode) -> SequenceInsert | SequenceConstruct:
    """Limits: a position out of range inserts at the nearer end."""
    sequence, item, position = raw.input(0), raw.input(1), raw.optional(2)
    start = sequence.producer
    if position is None and isinstance(start, SequenceConstruct):
        if len(start.items) < 16:  # each step copies them
            return start.replace(items=(*start.items, item))
    return SequenceInsert(sequence=sequence, item=item, position=position)


class SequenceErase(Node):
    sequence: Value
    position: Value

    def infer(self) -> SequenceType:
        return _sequence(self.sequence)


@builder("SequenceErase")
def sequence_erase(raw: RawNode) -> SequenceErase:
    position = raw.optional(1) or constant(-1)
    return SequenceErase(sequence=raw.input(0), position=position)


class SequenceAt(Node):
    sequence: Value
    position: Value

    def fold(self) -> Value | None:
        source, position = self.sequence.producer, self.position.scalar
        if isinstance(source, SequenceConstruct) and position is not None:
            if not -len(source.items) <= position < len(source.items):
                raise InvalidModelError(f"{self.sequence!r} has no item {position}")
            return source.items[position]
        return None

    def infer(self) -> Type:
        return _sequence(self.sequence).element


@builder("SequenceAt")
def sequence_at(raw: RawNode) -> SequenceAt:
    return SequenceAt(sequence=raw.input(0), position=raw.input(1))


@builder("SequenceLength")
def sequence_length(raw: RawNode) -> Value:
    sequence = raw.input(0)
    _sequence(sequence)
    if isinstance(sequence.producer, SequenceConstruct):
        return constant(len(sequence.producer.items))
    return constant(sequence.dim(0))


class SplitToSequence(Node):
    x: Value
    split: Value | None  # one size for all parts, or a size for each; None unbinds
    axis: int

    def infer(self) -> SequenceType:
        x = self.x
        if x.shape is None:
            return SequenceType(x.type)
        axis, is_unit = x.axis(self.axis), self.split and self.split.scalar == 1
        size = () if self.split is None else (1 if is_unit else None,)
        shape = (*x.shape[:axis], *size, *x.shape[axis + 1 :])
        return _sequence_of([TensorType(x.dtype, shape)])


@builder("SplitToSequence")
def split_to_sequence(raw: RawNode) -> SplitToSequence:
    keeps_axis = raw.flag("keepdims", True)
    split = raw.optional(1) or (constant(1) if keeps_axis else None)
    return SplitToSequence(x=raw.input(0), split=split, axis=raw.int("axis"))


class ConcatFromSequence(Node):
    sequence: Value
    axis: int
    new_axis: bool

    def infer(self) -> TensorType:
        item = Value(_sequence(self.sequence).element)
        if item.shape is None:
            return TensorType(item.dtype)
        axis = item.axis(self.axis, self.new_axis)
        shape: list[Dim | None] = list(item.shape)
        shape[axis : axis if self.new_axis else axis + 1] = [None]
        return tensor_type(item.dtype, shape)


@builder("ConcatFromSequence")
def concat_from_sequence(raw: RawNode) -> ConcatFromSequence:
    return ConcatFromSequence(
        sequence=raw.input(0), axis=raw.int("axis"), new_axis=raw.flag("new_axis")
    )


class SequenceMap(Node):
    """The body takes one item of each sequence."""

    sequences: tuple[Value, ...]
    body: Graph

    def infer(self) -> list[SequenceType]:
        return [_sequence_of([value.type]) for value in self.body.outputs]


@builder("SequenceMap")
def sequence_map(raw: RawNode) -> SequenceMap:
    operands = raw.variadic()
    _sequence(operands[0])
    mapped = [not isinstance(value.type, TensorType) for value in operands]
    given = [_sequence(v).element if m else v for v, m in zip(operands, mapped)]
    body = raw.subgraph("body", given)
    body.inputs = [value for value, m in zip(body.inputs, mapped) if m]
    sequences = tuple(value for value, m in zip(operands, mapped) if m)
    return SequenceMap(sequences=sequences, body=body)


class Absent(Node):
    element: Type

    def infer(self) -> OptionalType:
        return OptionalType(self.element)


@builder("Optional")
def optional(raw: RawNode) -> Absent | Value:
    element = raw.type("type")
    if value := raw.optional(0):
        return value
    if element is None:
        raise InvalidModelError("it needs an input or a type")
    return Absent(element=element)


class IsPresent(Node):
    optional: Value

    def infer(self) -> TensorType:
        return TensorType(DType.BOOL, ())


@builder("OptionalHasElement")
def optional_has_element(raw: RawNode) -> IsPresent | Value:
    value = raw.optional(0)
    if value is None or isinstance(value.producer, Absent):
        return constant(False, DType.BOOL)
    if isinstance(value.type, OptionalType):
        return IsPresent(optional=value)
    return constant(True, DType.BOOL)


class Unwrap(Node):
    optional: Value

    def infer(self) -> Type:
        return present(self.optional.type)


@builder("OptionalGetElement")
def optional_get_element(raw: RawNode) -> Unwrap | Value:
    """Limits: an empty optional gives None, where ONNX gives an error."""
    value = raw.input(0)
    return Unwrap(optional=value) if isinstance(value.type, OptionalType) else value
