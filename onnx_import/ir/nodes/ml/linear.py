"""Linear classifiers and regressors."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Role, Value
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.ml.encoders import ML, as_rows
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
from onnx_import.ir.nodes.shared.stored import converted, reshaped
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


def parameter(data: TensorData, dtype: DType) -> Value:
    return Value.of(converted(data, dtype), role=Role.PARAMETER)


def in_rows(data: TensorData, rows: int) -> TensorData:
    if rows < 1:
        raise InvalidModelError(f"its weights cannot have {rows} rows")
    return reshaped(data, (rows, data.size // rows))


def linear_layer(
    raw: RawNode, x: Value, weight: TensorData, bias: TensorData | None
) -> Value:
    """`weight` has a row for each output."""
    if isinstance(x.dim(1), int) and x.dim(1) != weight.shape[1]:
        raise InvalidModelError(f"{x!r} must have {weight.shape[1]} features")
    if bias is not None and bias.shape != weight.shape[:1]:
        raise InvalidModelError(f"it needs {weight.shape[0]} intercepts")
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
    weight = in_rows(raw.floats_data("coefficients"), targets)
    bias = raw.floats_data("intercepts")
    scores = linear_layer(raw, x, weight, bias if bias.size == targets else None)
    return to_float(raw, transformed(raw, scores, read_transform(raw)))


@builder("LinearClassifier", domain=ML)
def linear_classifier(raw: RawNode) -> list[Value]:
    raw.ignore("multi_class")  # says how the model was trained
    x = to_float(raw, as_rows(raw, raw.input(0)))
    labels, kind = read_labels(raw), read_transform(raw)
    bias = raw.floats_data("intercepts")
    count = bias.size or len(labels)
    weight = in_rows(raw.floats_data("coefficients"), count)
    scores = linear_layer(raw, x, weight, bias if bias.size else None)
    if count > 1:
        return [best_label(raw, scores, labels), transformed(raw, scores, kind)]
    if len(labels) != 2:
        raise InvalidModelError("one row of coefficients needs two labels")
    label = label_above(raw, column(raw, scores, 0), 0, labels)
    return [label, both_classes(raw, scores, kind, is_share=True)]
