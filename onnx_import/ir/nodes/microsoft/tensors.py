"""Tensor operators that onnxruntime had before ONNX, or that ONNX still lacks."""

from __future__ import annotations

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.norms import DOMAIN
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class Inverse(Node):
    x: Value

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, self.x.shape)


@builder("Inverse", domain=DOMAIN)
def inverse(raw: RawNode) -> Inverse:
    return Inverse(x=raw.input(0))


class Distances(Node):
    """Euclidean, between each row of `a` and each row of `b`."""

    a: Value
    b: Value
    squared: bool

    def infer(self) -> TensorType:
        return TensorType(self.a.dtype, (self.a.dim(0), self.b.dim(0)))


@builder("CDist", domain=DOMAIN)
def cdist(raw: RawNode) -> Distances:
    """Limits: the metric is `euclidean` or `sqeuclidean`, as in onnxruntime."""
    metric = raw.choice("metric", "euclidean", "sqeuclidean", default="sqeuclidean")
    return Distances(a=raw.input(0), b=raw.input(1), squared=metric == "sqeuclidean")


@builder("GridSample", domain=DOMAIN)
def grid_sample(raw: RawNode) -> Value:
    mode = raw.choice("mode", "bilinear", "nearest", "bicubic", default="bilinear")
    return raw.op(
        "GridSample",
        *raw.inputs,
        mode=mode.removeprefix("bi"),
        padding_mode=raw.string("padding_mode", None),
        align_corners=raw.int("align_corners", None),
    )


@builder("Trilu", domain=DOMAIN)
def trilu(raw: RawNode) -> Value:
    return raw.op("Trilu", *raw.inputs, upper=raw.int("upper", None))


@builder("ExpandDims", domain=DOMAIN)
def expand_dims(raw: RawNode) -> Value:
    axes = raw.op("Reshape", raw.input(1), constant([1]))
    return raw.op("Unsqueeze", raw.input(0), raw.op("Cast", axes, to=DType.INT64))


@builder("MatMulInteger16", domain=DOMAIN)
def matmul_integer_16(raw: RawNode) -> Value:
    a, b = raw.input(0), raw.input(1)
    is_unsigned = a.dtype.is_unsigned and b.dtype.is_unsigned
    y = raw.op("MatMul", *(raw.op("Cast", x, to=DType.INT32) for x in (a, b)))
    return raw.op("Cast", y, to=DType.UINT32) if is_unsigned else y


@builder("MemcpyFromHost", "MemcpyToHost")
def memcpy(raw: RawNode) -> Value:
    """Files that were optimized for a GPU hold these."""
    return raw.op("Identity", raw.input(0))
