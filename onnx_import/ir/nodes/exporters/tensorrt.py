"""The TensorRT plugin that exporters append to detectors."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class BoxCorners(Node):
    """Boxes by two corners. With `anchors`, `boxes` are changes to those."""

    boxes: Value
    anchors: Value | None
    centered: bool  # both are given by their center and size

    def fold(self) -> Value | None:
        return None if self.anchors or self.centered else self.boxes

    def infer(self) -> TensorType:
        return TensorType(self.boxes.dtype, self.boxes.shape)


class EfficientNms(Node):
    """Gives each image's count, and its boxes, scores and classes, padded with zeros."""

    boxes: Value
    scores: Value
    limit: int
    score_threshold: float
    iou_threshold: float
    background: int
    logits: bool
    class_agnostic: bool

    def infer(self) -> list[TensorType]:
        boxes, scores = self.boxes, self.scores
        if boxes.rank not in (3, 4, None) or scores.rank not in (3, 4, None):
            raise InvalidModelError(f"{boxes!r} and {scores!r} are no detections")
        rows = (scores.dim(0), self.limit)
        return [
            TensorType(DType.INT32, (rows[0], 1)),
            TensorType(boxes.dtype, (*rows, 4)),
            TensorType(scores.dtype, rows),
            TensorType(DType.INT32, rows),
        ]


@builder("EfficientNMS_TRT")
@builder("EfficientNMS_TRT", domain="TRT")
@builder("EfficientNMS_TRT", domain="trt.plugins")
def efficient_nms(raw: RawNode) -> EfficientNms:
    """Limits: as on most GPUs, the best 5,000 scores of an image take part. TensorRT
    leaves the order of equal scores open."""
    raw.ignore("plugin_version", "plugin_namespace")

    def setting(name: str, default: int) -> int:
        """The YOLO exporters write some as lists of one."""
        return raw.int_or_ints(name)[0] if raw.has(name) else default

    limit, coding = setting("max_output_boxes", 100), setting("box_coding", 0)
    if limit < 1 or coding not in (0, 1):
        raise InvalidModelError("its max_output_boxes or box_coding is out of range")
    corners = BoxCorners(
        boxes=raw.input(0), anchors=raw.optional(2), centered=coding == 1
    )
    return EfficientNms(
        boxes=raw.add(corners),
        scores=raw.input(1),
        limit=limit,
        score_threshold=raw.float("score_threshold", 0.5),
        iou_threshold=raw.float("iou_threshold", 0.5),
        background=setting("background_class", -1),
        logits=bool(setting("score_activation", 0)),
        class_agnostic=bool(setting("class_agnostic", 0)),
    )
