"""Cutting a tensor into parts, and repeating it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core import sizes
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import (
    MAX_GENERATED,
    length,
    requested_shape,
)
from onnx_import.ir.core.sizes import Dim, Size
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.size_list import known_shape, size_list
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class Split(Node):
    x: Value
    axis: int
    count: int
    lengths: Value | None  # None: equal parts, of which the last may be shorter
    is_even: bool = False  # without `lengths`, the parts are sure to be equal

    def part_lengths(self) -> Sequence[Dim | None]:
        if self.lengths is not None:
            return requested_shape(self.lengths) or [None] * self.count
        if self.x.shape is None:
            return [None] * self.count
        total, count = self.x.dim(self.axis), self.count
        if self.is_even or sizes.exact_quotient(total, count) is not None:
            return [total // count] * count
        if isinstance(total, Size):
            return [*[sizes.unknown()] * (count - 1), None]
        step = -(-total // count)
        return [len(range(total)[i * step : (i + 1) * step]) for i in range(count)]

    def infer(self) -> list[TensorType]:
        x, lengths = self.x, self.part_lengths()
        if x.shape is None:
            return [TensorType(x.dtype)] * self.count
        axis, total = x.axis(self.axis), x.dim(self.axis)
        fixed = [part for part in lengths if isinstance(part, int)]
        misfit = (
            len(fixed) == self.count and isinstance(total, int) and sum(fixed) != total
        )
        if misfit or len(lengths) != self.count:
            raise InvalidModelError(
                f"{x!r} cannot be split into {self.count} parts of {lengths}"
            )
        before, after = x.shape[:axis], x.shape[axis + 1 :]
        return [TensorType(x.dtype, (*before, part, *after)) for part in lengths]


@builder("Split")
def split(raw: RawNode) -> Split | list[Value]:
    x, count = raw.input(0), len(raw.output_names)
    if raw.int("num_outputs", count) != count:
        raise InvalidModelError(f"attribute num_outputs must be {count}")
    lengths = raw.parameter("split", 1)
    if lengths is not None:
        lengths = (
            raw.op("Cast", lengths, to=DType.INT64) if length(lengths) != 0 else None
        )
    node = Split(
        x=x,
        axis=raw.int("axis", 0),
        count=count,
        lengths=lengths,
        is_even=raw.version < 18,
    )
    if count == 1:
        return [x]
    parts = [part for part in node.part_lengths() if isinstance(part, int)]
    if x.known is None or len(parts) != count or sum(parts) != x.dim(node.axis):
        return node
    pieces = np.split(x.known, np.cumsum(parts[:-1]), node.axis)
    return [constant(piece, x.dtype) for piece in pieces]


class Tile(Node):
    x: Value
    repeats: Value

    def fold(self) -> Value | None:
        x, repeats = self.x, self.repeats.ints
        if repeats is None:
            return None
        if set(repeats) <= {1}:
            return x
        if x.known is None or x.known.size * math.prod(repeats) > MAX_GENERATED:
            return None
        return (
            None if x.dtype.is_float else constant(np.tile(x.known, repeats), x.dtype)
        )

    def infer(self) -> TensorType:
        x, repeats = self.x, known_shape(self.repeats)
        if x.shape is None or repeats is None:
            rank = length(self.repeats) if x.rank is None else x.rank
            return tensor_type(x.dtype, None if rank is None else [None] * rank)
        if len(repeats) != x.rank:
            raise InvalidModelError(
                f"{self.repeats!r} needs one element per axis of {x!r}"
            )
        shape = [None if n is None else dim * n for dim, n in zip(x.shape, repeats)]
        return tensor_type(x.dtype, shape)


@builder("Tile")
def tile(raw: RawNode) -> Tile:
    x = raw.input(0)
    if raw.version >= 6:
        return Tile(x=x, repeats=size_list(raw, raw.input(1)))
    tiles, axis = (raw.op("Cast", value, to=DType.INT64) for value in raw.variadic(1))
    rank = raw.op("Size", raw.op("Shape", x))
    axes = raw.op("Range", constant(0), rank, constant(1))
    is_tiled = raw.op("Equal", axes, raw.op("Mod", axis, rank))
    return Tile(x=x, repeats=raw.op("Where", is_tiled, tiles, constant(1)))
