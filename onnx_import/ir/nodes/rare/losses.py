"""Classification losses."""

from __future__ import annotations

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class ClassLoss(Node):
    scores: Value
    target: Value
    class_weights: Value | None
    ignore_index: int | None
    reduction: str
    from_logits: bool  # else the scores are log-probabilities

    def infer(self) -> TensorType:
        shape = self.target.shape if self.reduction == "none" else ()
        return TensorType(self.scores.dtype, shape)


@builder("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
def class_loss(raw: RawNode) -> list[Value]:
    scores, from_logits = raw.input(0), raw.op_type == "SoftmaxCrossEntropyLoss"
    if raw.has_output(1):
        scores, from_logits = raw.op("LogSoftmax", scores, axis=1), False
    loss = ClassLoss(
        scores=scores,
        target=raw.op("Cast", raw.input(1), to=DType.INT64),
        class_weights=raw.optional(2),
        ignore_index=raw.int("ignore_index", None),
        reduction=raw.choice("reduction", "none", "sum", "mean"),
        from_logits=from_logits,
    )
    return [raw.add(loss), scores] if raw.has_output(1) else [raw.add(loss)]
