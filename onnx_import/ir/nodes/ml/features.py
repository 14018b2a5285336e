"""Scaling, filling in and selecting features."""

from __future__ import annotations

import math

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.shapes import require_same_length
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.ml.encoders import ML, as_rows, read_variant
from onnx_import.ir.nodes.shared.stored import converted
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


def to_float(raw: RawNode, x: Value) -> Value:
    return raw.op("Cast", x, to=DType.FLOAT32)


def widened(raw: RawNode, x: Value) -> Value:
    """`x` in the type that onnxruntime computes in: float64 stays, the rest is float32."""
    return x if x.dtype is DType.FLOAT64 else to_float(raw, x)


def per_feature(numbers: Array, dtype: DType) -> Value:
    """One number for each feature, or a single one for all."""
    return constant(numbers.reshape(()) if len(numbers) == 1 else numbers, dtype)


@builder("Scaler", domain=ML)
def scaler(raw: RawNode) -> Value:
    x = widened(raw, raw.input(0))
    for op, name, neutral in (("Sub", "offset", 0), ("Mul", "scale", 1)):
        numbers = converted(raw.floats_data(name), x.dtype)
        if (numbers.read() != neutral).any():
            operand = numbers.reshape(()) if numbers.size == 1 else numbers
            x = raw.op(op, x, Value.of(operand))
    return to_float(raw, x)


@builder("Binarizer", domain=ML)
def binarizer(raw: RawNode) -> Value:
    x = widened(raw, raw.input(0))
    threshold = constant(raw.float("threshold"), DType.FLOAT32)
    is_above = raw.op("Greater", x, raw.op("CastLike", threshold, x))
    return raw.op("CastLike", is_above, raw.input(0))


@builder("Imputer", domain=ML)
def imputer(raw: RawNode) -> Value:
    x, values = raw.input(0), read_variant(raw, "imputed_value_{}")
    numbers = raw.float("replaced_value_float"), raw.int("replaced_value_int64")
    replaced = numbers[1 if x.dtype.is_integer else 0]
    if math.isnan(replaced):
        is_missing = raw.op("IsNaN", x)
    else:
        is_missing = raw.op("Equal", x, constant(replaced, x.dtype))
    if x.shape and isinstance(x.shape[-1], int) and x.shape[-1] != len(values):
        values = values[:1]
    return raw.op("Where", is_missing, per_feature(values, x.dtype), x)


class NormalizeRows(Node):
    x: Value
    norm: str  # max, l1 or l2

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, self.x.shape)


@builder("Normalizer", domain=ML)
def normalizer(raw: RawNode) -> NormalizeRows:
    norm = raw.choice("norm", "MAX", "L1", "L2").lower()
    return NormalizeRows(x=to_float(raw, raw.input(0)), norm=norm)


@builder("ArrayFeatureExtractor", domain=ML)
def array_feature_extractor(raw: RawNode) -> Value:
    """Limits: the rank of the input must be known."""
    x, indices = raw.input(0), raw.input(1)
    if x.rank is None:
        raise UnsupportedError(f"it needs the rank of {x!r}")
    if indices.rank != 1:
        indices = raw.op("Reshape", indices, constant([-1]))
    taken = raw.op("Gather", x, indices, axis=x.rank - 1)
    return as_rows(raw, taken) if x.rank == 1 else taken


@builder("FeatureVectorizer", domain=ML)
def feature_vectorizer(raw: RawNode) -> Value:
    parts, widths = [], raw.ints("inputdimensions")
    require_same_length(inputs=raw.variadic(), inputdimensions=widths)
    for x, width in zip(raw.variadic(), widths):
        x = raw.op("Flatten", x) if (x.rank or 0) > 2 else as_rows(raw, x)
        x = to_float(raw, x)
        if x.dim(1) != width:  # a negative amount cuts off
            x = raw.op("Pad", x, constant([0, 0, 0, width - x.dim(1)]))
        parts.append(x)
    return raw.op("Concat", *parts, axis=1)
