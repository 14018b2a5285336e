"""Shape vectors of which only some elements depend on a tensor's contents."""

from __future__ import annotations

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import (
    length,
    requested_shape,
)
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode


class SizeList(Node):
    """A Python list of ints, not a tensor. Only the node that asked for it reads it."""

    items: tuple[Value, ...]  # of one element each

    def infer(self) -> TensorType:
        return TensorType(DType.INT64, (len(self.items),))


def size_list(raw: RawNode, vector: Value) -> Value:
    """`vector` as a SizeList if it joins known sizes and single computed ones."""
    joined = vector.producer
    if joined is None or joined.origin.op_type != "Concat" or vector.rank != 1:
        return vector
    items: list[Value] = []
    for part in joined.inputs:
        if part.dims is not None:
            items += map(constant, part.dims)
        elif length(part) != 1:
            return vector
        elif part.producer and part.producer.origin.op_type == "Unsqueeze":
            items.append(part.producer.inputs[0])
        else:
            items.append(part)
    return raw.add(SizeList(items=tuple(items)))


def single_size(value: Value) -> Dim | None:
    """The only element of `value`, unless it is computed."""
    return value.dims[0] if value.dims else None


def known_sizes(vector: Value) -> list[Dim | None] | None:
    """The elements of a vector, with None for each that is computed."""
    if isinstance(vector.producer, SizeList):
        return [single_size(item) for item in vector.producer.items]
    count = length(vector)
    if count is None:
        return None
    return [None] * count if vector.dims is None else [*vector.dims]


def known_shape(vector: Value) -> list[Dim | None] | None:
    """Like `known_sizes`, for a vector in which no element may be negative."""
    is_list = isinstance(vector.producer, SizeList)
    return known_sizes(vector) if is_list else requested_shape(vector)
