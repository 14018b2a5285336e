"""The operators with which Whisper's tools find the time of each word."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"


class SlidingWindows(Node):
    """The windows replace `axis`, and their contents become the last axis."""

    x: Value
    axis: int
    size: int
    step: int

    def infer(self) -> TensorType:
        if self.x.shape is None:
            return TensorType(self.x.dtype)
        shape, axis = list(self.x.shape), self.x.axis(self.axis)
        shape[axis] = (shape[axis] - self.size) // self.step + 1
        return tensor_type(self.x.dtype, [*shape, self.size])


@builder("UnfoldTensor", domain=DOMAIN)
def unfold_tensor(raw: RawNode) -> SlidingWindows:
    size, step = raw.int("size"), raw.int("step", 1)
    if min(size, step) < 1:
        raise InvalidModelError("size and step must be positive")
    return SlidingWindows(x=raw.input(0), axis=raw.int("dim", -1), size=size, step=step)


class CheapestPath(Node):
    costs: Value

    def infer(self) -> TensorType:
        return TensorType(DType.INT32, (2, None))


@builder("DynamicTimeWarping", domain=DOMAIN)
def dynamic_time_warping(raw: RawNode) -> CheapestPath:
    return CheapestPath(costs=raw.input(0))
