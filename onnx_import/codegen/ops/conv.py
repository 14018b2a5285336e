from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.lower.nodes import ChannelsLastConv, ChannelsLastConvTranspose
from onnx_import.codegen.ops.shared.windows import (
    compact,
    conv_keywords,
    padded,
    torch_pads,
)
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.codegen.python.symbols import F, nn
from onnx_import.ir.core.sizes import Dim, formula
from onnx_import.ir.nodes.conv import Conv, ConvTranspose
from onnx_import.ir.nodes.shared.windows import Window


def pad_unevenly(x: Expr, window: Window, ctx: Context) -> tuple[Expr, Window]:
    """Apply the padding that torch's convolutions cannot; return the window left."""
    if window.is_symmetric:
        return x, window
    return padded(x, window, ctx), window.without_pads()


def _apply(
    node: Conv | ConvTranspose, x: Expr, keywords: dict[str, Expr], ctx: Context
) -> Expr:
    """Through a layer if the weights are constants, else through a function."""
    weight, rank, is_plain = node.weight, node.window.rank, isinstance(node, Conv)
    if weight.data is not None:
        first, second, *kernel = weight.data.shape
        channels = (first, second * node.groups)
        name = f"{'Conv' if is_plain else 'ConvTranspose'}{rank}d"
        is_own = isinstance(node, ChannelsLastConv | ChannelsLastConvTranspose)
        init = (ctx.helper(f"ChannelsLast{name}") if is_own else getattr(nn, name))(
            *(channels[::-1] if is_plain else channels),
            kernel_size=compact(kernel),
            **keywords,
            bias=unless(node.bias is not None, True),
        )
        hint = "conv" if is_plain else "deconv"
        if layer := ctx.layer(init, hint, weight=weight, bias=node.bias):
            return layer(x)
    function = getattr(F, f"{'conv' if is_plain else 'conv_transpose'}{rank}d")
    weights = [ctx.tensor(value) for value in (weight, node.bias) if value]
    return function(x, *weights, **keywords)


@implements(Conv)
def conv(node: Conv, ctx: Context) -> Expr:
    x, window = pad_unevenly(ctx.tensor(node.x), node.window, ctx)
    return _apply(node, x, conv_keywords(window, node.groups), ctx)


def _crops(node: ConvTranspose) -> list[tuple[Dim, Dim]]:
    """What each end loses of the plain result. A negative amount lengthens it."""
    window = node.window
    pads: list[tuple[Dim, Dim]] = list(zip(window.before, window.after))
    if node.output_shape:
        totals = [a - b for a, b in zip(node.uncropped_sizes(), node.output_shape)]
        odd = int(window.same != "SAME_UPPER")
        starts = [(formula("max", total, 0) + odd) // 2 for total in totals]
        pads = [(start, total - start) for start, total in zip(starts, totals)]
    return [(a, b - extra) for (a, b), extra in zip(pads, node.output_padding)]


def _split_crop(start: Dim, end: Dim, stride: int) -> tuple[int, int, int]:
    """Zeros to append to the input, then torch's padding and output_padding.

    Appended zeros lengthen the result with the bias alone, as output_padding does.
    """
    if not (isinstance(start, int) and isinstance(end, int)):
        return 2, 0, 0
    if 0 <= start - end < stride:
        return 0, start, start - end
    if end <= -stride:
        return -(end // stride), 0, 0
    return 0, max(min(start, end), 0), max(-end, 0)


@implements(ConvTranspose)
def conv_transpose(node: ConvTranspose, ctx: Context) -> Expr:
    x, window, crops = ctx.tensor(node.x), node.window, _crops(node)
    plans = [_split_crop(*crop, s) for crop, s in zip(crops, window.strides)]
    zeros, padding, extra = zip(*plans)
    if any(zeros):
        x = F.pad(x, torch_pads([0] * window.rank, zeros))
    keywords = conv_keywords(
        window.with_pads(padding, padding),
        node.groups,
        output_padding=unless(compact(extra), 0),
    )
    y = _apply(node, x, keywords, ctx)
    before = [pad - start for pad, (start, _) in zip(padding, crops)]
    after = [
        pad - added - appended * stride - end
        for (appended, pad, added), (_, end), stride in zip(
            plans, crops, window.strides
        )
    ]
    return F.pad(y, torch_pads(before, after)) if any(before + after) else y
