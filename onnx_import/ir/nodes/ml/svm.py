"""Support vector machines."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.transforms import Array, PairWeights
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.ml.encoders import ML, as_rows, pick, read_list
from onnx_import.ir.nodes.ml.features import to_float
from onnx_import.ir.nodes.ml.linear import in_rows, linear_layer, parameter
from onnx_import.ir.nodes.ml.scores import (
    best_label,
    both_classes,
    read_labels,
    read_transform,
    transformed,
)
from onnx_import.ir.nodes.shared.stored import broadcast_to
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

FLOAT = DType.FLOAT32


class Distance(Node):
    """Between each row of `a` and each row of `b`."""

    a: Value
    b: Value
    squared: bool

    def infer(self) -> TensorType:
        rows = (x.dim(0) if x.shape else None for x in (self.a, self.b))
        return TensorType(self.a.dtype, tuple(rows))


class PairwiseVotes(Node):
    """For each class, the pairs that it wins. A positive score is for the first of a pair."""

    scores: Value
    classes: int

    def infer(self) -> TensorType:
        return TensorType(DType.INT64, (self.scores.dim(0), self.classes))


class CoupledProbabilities(Node):
    """Each class's probability, from that of the first class in each pair."""

    pairwise: Value
    classes: int

    def infer(self) -> TensorType:
        return TensorType(FLOAT, (self.pairwise.dim(0), self.classes))


def _kernel(raw: RawNode, x: Value, count: int) -> Value:
    """The kernel of each row with each of the `count` support vectors."""
    kind = raw.choice("kernel_type", "LINEAR", "POLY", "RBF", "SIGMOID")
    numbers = raw.floats("kernel_params", ()) or (0, 0, 0)
    if len(numbers) < 3:
        raise InvalidModelError("kernel_params must hold gamma, coef0 and degree")
    gamma, offset, degree = (constant(number, FLOAT) for number in numbers[:3])
    vectors = in_rows(raw.floats_data("support_vectors"), count)
    if kind == "RBF":
        distance = raw.add(Distance(a=x, b=parameter(vectors, FLOAT), squared=True))
        return raw.op("Exp", raw.op("Mul", distance, constant(-numbers[0], FLOAT)))
    product = linear_layer(raw, x, vectors, None)
    if kind == "LINEAR":
        return product
    scaled = raw.op("Add", raw.op("Mul", product, gamma), offset)
    return raw.op("Pow", scaled, degree) if kind == "POLY" else raw.op("Tanh", scaled)


def _first(numbers: TensorData, count: int) -> TensorData:
    if not 0 < count <= numbers.size:
        raise InvalidModelError(f"a list of {numbers.size} numbers must have {count}")
    return numbers.run(0, count)


def _operands(raw: RawNode) -> tuple[Value, TensorData, TensorData]:
    raw.ignore(
        "kernel_type", "kernel_params", "support_vectors"
    )  # if it has no vectors
    x = to_float(raw, as_rows(raw, raw.input(0)))
    return x, raw.floats_data("coefficients"), raw.floats_data("rho")


@builder("SVMRegressor", domain=ML)
def svm_regressor(raw: RawNode) -> Value:
    """Limits: as in onnxruntime, post_transform has no effect."""
    raw.ignore("post_transform")
    x, coefficients, rho = _operands(raw)
    if count := raw.int("n_supports"):
        x, coefficients = _kernel(raw, x, count), _first(coefficients, count)
    score = linear_layer(raw, x, in_rows(coefficients, 1), _first(rho, 1))
    if not raw.flag("one_class"):
        return score
    is_inside = raw.op("Greater", score, constant(0, FLOAT))
    return raw.op("Where", is_inside, constant(1, FLOAT), constant(-1, FLOAT))


@builder("SVMClassifier", domain=ML)
def svm_classifier(raw: RawNode) -> list[Value]:
    x, coefficients, rho = _operands(raw)
    labels, kind = read_labels(raw), read_transform(raw)
    slope, shift = (read_list(raw, name, FLOAT) for name in ("prob_a", "prob_b"))
    counts, classes = raw.ints("vectors_per_class", ()), len(labels)
    if not sum(counts):
        weight = in_rows(coefficients, classes)
        scores = linear_layer(raw, x, weight, broadcast_to(_first(rho, 1), (classes,)))
        if classes == 2 and not len(slope):
            label = _binary_label(
                raw, scores, labels, bool(coefficients.read().min() >= 0)
            )
        else:
            label = best_label(raw, scores, labels)
        return [label, transformed(raw, scores, kind)]

    if len(counts) != classes or classes < 2:
        raise InvalidModelError("vectors_per_class must have an entry for each class")
    table = _first(coefficients, (classes - 1) * sum(counts))
    weight = table.then(PairWeights(counts))
    pairs = weight.shape[0]
    scores = linear_layer(raw, _kernel(raw, x, sum(counts)), weight, _first(rho, pairs))
    label = best_label(
        raw, raw.add(PairwiseVotes(scores=scores, classes=classes)), labels
    )
    if len(slope):
        scaled = raw.op("Mul", scores, constant(-slope[:pairs], FLOAT))
        odds = raw.op("Sub", scaled, constant(shift[:pairs], FLOAT))
        coupled = CoupledProbabilities(
            pairwise=raw.op("Sigmoid", odds), classes=classes
        )
        scores = raw.add(coupled)
    elif classes == 2:
        return [label, both_classes(raw, scores, kind, is_share=kind != "NONE")]
    return [label, transformed(raw, scores, kind)]


def _binary_label(raw: RawNode, scores: Value, labels: Array, is_share: bool) -> Value:
    """onnxruntime gives the second label whenever the best score is high enough."""
    top = raw.op("ReduceMax", scores, constant([1]), keepdims=0)
    test, threshold = ("GreaterOrEqual", 0.5) if is_share else ("Greater", 0)
    is_high = raw.op(test, top, constant(threshold, FLOAT))
    best = raw.op("ArgMax", scores, axis=1, keepdims=0)
    return pick(raw, labels, raw.op("Where", is_high, constant(1), best))
