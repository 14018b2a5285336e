"""Linear classifiers and regressors."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.data import Array, TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Role, Value
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.ml.encoders import ML, as_rows, read_list
from onnx_import.ir.nodes.ml.features import to_float, widened
from onnx_import.ir.nodes.ml.scores import (
    best_label,
    both_classes,
    column,
    label_above,
    read_labels,
    read_transform,
    transformed,
)
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


def parameter(array: Array, dtype: DType) -> Value:
    return Value.of(TensorData.of(array.astype(dtype.numpy)), role=Role.PARAMETER)


def linear_layer(raw: RawNode, x: Value, weight: Array, bias: Array | None) -> Value:
    """`weight` has a row for each output."""
    if isinstance(x.dim(1), int) and x.dim(1) != weight.shape[1]:
        raise InvalidModelError(f"{x!r} must have {weight.shape[1]} features")
    if bias is not None and len(bias) != len(weight):
        raise InvalidModelError(f"it needs {len(weight)} intercepts")
    return raw.add(
        Linear(
            x=x,
            weight=parameter(weight, x.dtype),
            bias=None if bias is None else parameter(bias, x.dtype),
            transposed=True,
        )
    )


@builder("LinearRegressor", domain=ML)
def linear_regressor(raw: RawNode) -> Value:
    x, targets = widened(raw, as_rows(raw, raw.input(0))), raw.int("targets")
    weight = read_list(raw, "coefficients", DType.FLOAT32).reshape(targets, -1)
    bias = read_list(raw, "intercepts", DType.FLOAT32)
    scores = linear_layer(raw, x, weight, bias if len(bias) == targets else None)
    return to_float(raw, transformed(raw, scores, read_transform(raw)))


@builder("LinearClassifier", domain=ML)
def linear_classifier(raw: RawNode) -> list[Value]:
    raw.ignore("multi_class")  # says how the model was trained
    x = to_float(raw, as_rows(raw, raw.input(0)))
    labels, kind = read_labels(raw), read_transform(raw)
    bias = read_list(raw, "intercepts", DType.FLOAT32)
    count = len(bias) or len(labels)
    weight = read_list(raw, "coefficients", DType.FLOAT32).reshape(count, -1)
    scores = linear_layer(raw, x, weight, bias if len(bias) else None)
    if count > 1:
        return [best_label(raw, scores, labels), transformed(raw, scores, kind)]
    if len(labels) != 2:
        raise InvalidModelError("one row of coefficients needs two labels")
    label = label_above(raw, column(raw, scores, 0), 0, labels)
    return [label, both_classes(raw, scores, kind, is_share=True)]
