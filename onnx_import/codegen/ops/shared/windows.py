"""A window's geometry as PyTorch's arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from onnx_import.codegen.context import Context
from onnx_import.codegen.python.expr import Expr, lift, unless
from onnx_import.codegen.python.symbols import F
from onnx_import.codegen.shapes import size_expr
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.nodes.shared.windows import Window


def per_axis(sizes: Sequence[Dim]) -> Expr:
    return lift(tuple(map(size_expr, sizes)))


def compact(sizes: Sequence[Dim]) -> Expr:
    """One number where all axes agree."""
    return size_expr(sizes[0]) if len(set(sizes)) == 1 else per_axis(sizes)


def torch_pads(before: Sequence[Dim], after: Sequence[Dim]) -> Expr:
    """Pads for the last axes in F.pad's order, which starts from the very last."""
    pairs = list(zip(before, after, strict=True))
    while len(pairs) > 1 and pairs[0] == (0, 0):
        del pairs[0]
    return per_axis([pad for pair in reversed(pairs) for pad in pair])


def padded(x: Expr, window: Window, ctx: Context, fill: Any = None) -> Expr:
    """`x` with the window's padding, which is zeros unless `fill` is given."""
    if window.may_skip:
        geometry = map(per_axis, (window.extents, window.strides))
        x = ctx.helper("skip_margin")(x, *geometry, slack=window.slack)
    if window.same:
        return ctx.helper("pad_same")(
            x,
            kernel_size=per_axis(window.extents),
            stride=per_axis(window.strides),
            value=fill,
            extra_first=unless(window.same == "SAME_LOWER", False),
        )
    if not window.is_padded:
        return x
    return F.pad(x, torch_pads(window.before, window.after), value=fill)


def conv_keywords(window: Window, groups: int, **more: Expr) -> dict[str, Expr]:
    """For a window with symmetric pads."""
    return {
        "stride": unless(compact(window.strides), 1),
        "padding": unless(compact(window.before), 0),
        **more,
        "dilation": unless(compact(window.dilations), 1),
        "groups": unless(groups, 1),
    }
