"""From scores to probabilities and labels.

ONNX leaves models with one score or two classes open, so onnxruntime's results count.
"""

from __future__ import annotations

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.ml.encoders import pick, read_variant
from onnx_import.ir.reader.raw import RawNode

# In the order in which TreeEnsemble numbers them.
TRANSFORMS = ("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT")


class PostTransform(Node):
    """The transforms that are no standard operator."""

    scores: Value
    kind: str  # PROBIT or SOFTMAX_ZERO

    def infer(self) -> TensorType:
        return TensorType(self.scores.dtype, self.scores.shape)


def read_transform(raw: RawNode) -> str:
    return raw.choice("post_transform", *TRANSFORMS)


def read_labels(raw: RawNode) -> Array:
    types = {"strings": DType.STRING, "ints": DType.INT64, "int64s": DType.INT64}
    return read_variant(raw, "classlabels_{}", **types)


def transformed(raw: RawNode, scores: Value, kind: str) -> Value:
    if kind == "NONE" or (scores.dim(1) == 1 and kind != "PROBIT"):
        return scores
    if kind == "SOFTMAX":
        return raw.op("Softmax", scores, axis=1)
    if kind == "LOGISTIC":
        return raw.op("Sigmoid", scores)
    return raw.add(PostTransform(scores=scores, kind=kind))


def both_classes(raw: RawNode, score: Value, kind: str, *, is_share: bool) -> Value:
    """Two columns from the positive class's, which is a share of 1 or else a margin."""
    if kind == "PROBIT":
        raise UnsupportedError("PROBIT of one score for two classes is not defined")
    if is_share and kind != "LOGISTIC":
        rest = raw.op("Sub", constant(1, score.dtype), score)
        return raw.op("Concat", rest, score, axis=1)
    margins = raw.op("Concat", raw.op("Neg", score), score, axis=1)
    return transformed(raw, margins, kind) if kind == "LOGISTIC" else margins


def best_label(raw: RawNode, scores: Value, labels: Array) -> Value:
    return pick(raw, labels, raw.op("ArgMax", scores, axis=1, keepdims=0))


def column(raw: RawNode, scores: Value, index: int) -> Value:
    return raw.op("Gather", scores, constant(index), axis=1)


def label_above(raw: RawNode, score: Value, threshold: float, labels: Array) -> Value:
    """The second label where a vector of scores exceeds `threshold`, else the first."""
    is_above = raw.op("Greater", score, constant(threshold, score.dtype))
    return pick(raw, labels, raw.op("Cast", is_above, to=DType.INT64))
