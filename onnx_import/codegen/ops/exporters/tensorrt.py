from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.exporters.tensorrt import BoxCorners, EfficientNms


@implements(BoxCorners)
def box_corners(node: BoxCorners, ctx: Context) -> Expr:
    boxes = ctx.tensor(node.boxes)
    if node.anchors:
        anchors, centered = ctx.tensor(node.anchors), unless(node.centered, False)
        return ctx.helper("decode_boxes")(boxes, anchors, centered=centered)
    return ctx.helper("center_to_corners")(boxes)


@implements(EfficientNms)
def efficient_nms(node: EfficientNms, ctx: Context) -> Sequence[Expr]:
    call = ctx.helper("efficient_nms")(
        ctx.tensor(node.boxes),
        ctx.tensor(node.scores),
        max_detections=node.limit,
        score_threshold=node.score_threshold,
        iou_threshold=node.iou_threshold,
        background=unless(node.background, -1),
        logits=unless(node.logits, False),
        class_agnostic=unless(node.class_agnostic, False),
    )
    return ctx.unpack(call, ["counts", "boxes", "scores", "classes"])
