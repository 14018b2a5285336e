"""onnxruntime's packing mode, in which a batch is one list of its real tokens."""

from __future__ import annotations

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.attention import ExplicitAttention
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.microsoft.attention import (
    DOMAIN,
    attend_padded,
    separate_heads,
    split_projection,
)
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class RemovePadding(Node):
    """Gives the tokens, their offsets, where each sequence starts, and the longest."""

    x: Value
    lengths: Value

    def infer(self) -> list[TensorType]:
        batch, length, width = (self.x.dim(axis) for axis in range(3))
        shapes = (batch, length), (batch + 1,), (1,)
        counts = (TensorType(DType.INT32, shape) for shape in shapes)
        return [TensorType(self.x.dtype, (None, width)), *counts]


@builder("RemovePadding", domain=DOMAIN)
def remove_padding(raw: RawNode) -> RemovePadding:
    return RemovePadding(x=raw.input(0), lengths=raw.input(1))


class RestorePadding(Node):
    tokens: Value
    offsets: Value  # in the flattened batch: of each token, then of the padding

    def infer(self) -> TensorType:
        shape, offsets = self.tokens.shape, self.offsets
        padded = shape and (offsets.dim(0), offsets.dim(1), *shape[1:])
        return TensorType(self.tokens.dtype, padded)


@builder("RestorePadding", domain=DOMAIN)
def restore_padding(raw: RawNode) -> RestorePadding:
    return RestorePadding(tokens=raw.input(0), offsets=raw.input(1))


@builder("PackedAttention", domain=DOMAIN)
def packed_attention(raw: RawNode) -> Value:
    tokens = raw.add(Linear(x=raw.input(0), weight=raw.input(1), bias=raw.optional(2)))
    padded = raw.add(RestorePadding(tokens=tokens, offsets=raw.input(3)))
    node = split_projection(raw, padded).replace(mask=raw.optional(5))
    return _attend_tokens(raw, node, offsets=raw.input(3), starts=raw.input(4))


@builder("PackedMultiHeadAttention", domain=DOMAIN)
def packed_multi_head_attention(raw: RawNode) -> Value:
    operands = [
        raw.add(RestorePadding(tokens=tokens, offsets=raw.input(4)))
        for tokens in map(raw.optional, range(3))
        if tokens is not None
    ]
    node = separate_heads(raw, operands, raw.optional(3)).replace(mask=raw.optional(6))
    return _attend_tokens(raw, node, offsets=raw.input(4), starts=raw.input(5))


def _attend_tokens(
    raw: RawNode, node: ExplicitAttention, offsets: Value, starts: Value
) -> Value:
    """Attend within the padded batch, and keep the rows of the real tokens."""
    bounds = [(1, starts.dim(0)), (0, -1)]
    ends, begins = (
        raw.op("Slice", starts, constant([start]), constant([stop]))
        for start, stop in bounds
    )
    y, _ = attend_padded(raw, node, raw.op("Sub", ends, begins), constant(0))
    assert y is not None
    flat = raw.op("Reshape", offsets, constant([-1]))
    real = raw.op("Slice", flat, constant([0]), constant([raw.input(0).dim(0)]))
    return raw.op("Gather", raw.op("Flatten", y, axis=2), real)
