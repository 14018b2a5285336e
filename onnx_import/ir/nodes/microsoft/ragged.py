"""Sequences of any lengths, one after another on the first axis.

`offsets` holds where each starts, and then where the last ends.
"""

from __future__ import annotations

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.slicing import slice_axis
from onnx_import.ir.reader.raw import RawNode


class LocateTokens(Node):
    """For each token, its sequence and its place in it."""

    x: Value
    offsets: Value

    def infer(self) -> list[TensorType]:
        return [TensorType(DType.INT64, (self.x.dim(0),))] * 2


class PadTokens(Node):
    """From [tokens, ...] to [batch, length, ...], with zeros after each sequence."""

    x: Value
    offsets: Value

    def infer(self) -> TensorType:
        if self.x.shape is None:
            return TensorType(self.x.dtype)
        shape = (self.offsets.dim(0) - 1, None, *self.x.shape[1:])
        return TensorType(self.x.dtype, shape)


class UnpadTokens(Node):
    x: Value
    sequence: Value
    step: Value

    def infer(self) -> TensorType:
        shape = self.x.shape
        return TensorType(self.x.dtype, shape and (self.step.dim(0), *shape[2:]))


class LeadingTokens(Node):
    """The first `counts` tokens of [batch, length, ...], with zeros up to `capacity`."""

    x: Value
    counts: Value
    capacity: int

    def infer(self) -> TensorType:
        shape = self.x.shape
        return TensorType(self.x.dtype, shape and (shape[0], self.capacity, *shape[2:]))


def unpad_tokens(raw: RawNode, x: Value, like: Value, offsets: Value) -> Value:
    sequence, step = raw.owner.add(LocateTokens(x=like, offsets=offsets), raw.origin)
    return raw.add(UnpadTokens(x=x, sequence=sequence, step=step))


def sequence_lengths(raw: RawNode, offsets: Value) -> Value:
    ends, starts = slice_axis(raw, offsets, 0, 1), slice_axis(raw, offsets, 0, 0, -1)
    return raw.op("Sub", ends, starts)
