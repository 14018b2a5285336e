"""Softmax and its relatives."""

from __future__ import annotations

from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class Softmax(Node):
    x: Value
    axis: int
    op: str = "Softmax"  # or LogSoftmax, Hardmax
    flatten: bool = False  # before opset 13: over every axis from `axis` on

    def infer(self) -> TensorType:
        self.x.axis(self.axis)
        return TensorType(self.x.dtype, self.x.shape)


@builder("Softmax", "LogSoftmax", "Hardmax")
def softmax(raw: RawNode) -> Softmax:
    x, axis = raw.input(0), raw.int("axis")
    if x.rank is not None and x.axis(axis) == x.rank - 1:
        axis = -1
    flatten = raw.version < 13 and axis != -1
    if x.shape is not None and all(dim == 1 for dim in x.shape[x.axis(axis) + 1 :]):
        flatten = False
    return Softmax(x=x, axis=axis, op=raw.op_type, flatten=flatten)
