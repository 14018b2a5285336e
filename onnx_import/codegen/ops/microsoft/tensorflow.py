from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.ir.nodes.microsoft.tensorflow import CropAndResize


@implements(CropAndResize)
def crop_and_resize(node: CropAndResize, ctx: Context) -> Expr:
    return ctx.helper("crop_and_resize")(
        *map(ctx.tensor, (node.x, node.boxes, node.images)),
        size=ctx.ints(node.size),
        nearest=unless(node.nearest, False),
        fill=unless(node.fill, 0),
    )
