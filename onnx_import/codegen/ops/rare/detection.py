from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.rare.detection import MaxRoiPool, NonMaxSuppression, RoiAlign


@implements(MaxRoiPool)
def max_roi_pool(node: MaxRoiPool, ctx: Context) -> Expr:
    return ctx.helper("roi_pool")(
        ctx.tensor(node.x),
        ctx.tensor(node.boxes),
        output_size=node.size,
        spatial_scale=unless(node.scale, 1),
    )


@implements(RoiAlign)
def roi_align(node: RoiAlign, ctx: Context) -> Expr:
    return ctx.helper("roi_align")(
        *map(ctx.tensor, (node.x, node.boxes, node.images)),
        output_size=node.size,
        spatial_scale=unless(node.scale, 1),
        sampling_ratio=unless(node.samples, 0),
        aligned=unless(node.aligned, False),
        mode=unless(node.mode, "avg"),
    )


@implements(NonMaxSuppression)
def non_max_suppression(node: NonMaxSuppression, ctx: Context) -> Expr:
    settings = {
        "max_per_class": node.limit,
        "iou_threshold": node.iou_threshold,
        "score_threshold": node.score_threshold,
    }
    return ctx.helper("non_max_suppression")(
        ctx.tensor(node.boxes),
        ctx.tensor(node.scores),
        **{key: ctx.scalar(value) for key, value in settings.items() if value},
        centered=unless(node.centered, False),
    )
