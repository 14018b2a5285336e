from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.codegen.python.symbols import F
from onnx_import.ir.nodes.rare.images import ImageDecoder, LocalResponseNorm


@implements(LocalResponseNorm)
def local_response_norm(node: LocalResponseNorm, ctx: Context) -> Expr:
    # An even window reaches further up the channels in ONNX, and further down in torch.
    x, is_even = ctx.tensor(node.x), node.size % 2 == 0
    if is_half := node.x.dtype.bits == 16:  # its squares overflow
        x = x.float()
    y = F.local_response_norm(
        x.flip(1) if is_even else x,
        node.size,
        alpha=unless(node.alpha, 1e-4),
        beta=unless(node.beta, 0.75),
        k=unless(node.bias, 1),
    )
    y = y.flip(1) if is_even else y
    return y.to(ctx.dtype(node.x)) if is_half else y


@implements(ImageDecoder)
def image_decoder(node: ImageDecoder, ctx: Context) -> Expr:
    mode = "L" if node.pixel_format == "Grayscale" else "RGB"
    image = ctx.helper("decode_image")(ctx.tensor(node.stream), mode)
    return image.flip(2) if node.pixel_format == "BGR" else image
