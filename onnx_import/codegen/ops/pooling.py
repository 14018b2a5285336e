from __future__ import annotations

import math
from typing import Any

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.shared.windows import compact, padded, per_axis
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, Name, unless
from onnx_import.codegen.python.symbols import F, torch
from onnx_import.errors import UnsupportedError
from onnx_import.ir.nodes.pooling import (
    AveragePool,
    GlobalAveragePool,
    GlobalLpPool,
    GlobalMaxPool,
    LpPool,
    MaxPool,
    Pool,
)
from onnx_import.ir.nodes.shared.windows import Window


def _torch_can_pad(node: Pool) -> bool:
    """Whether torch's own `padding` and `ceil_mode` place the same windows."""
    window = node.window
    if not window.is_symmetric or window.rank > 3:
        return False
    if any(pad > k // 2 for pad, k in zip(window.before, window.kernel)):  # type: ignore[operator]
        return False
    return node.ceil_mode or node.covering_window() == window


def _pool(kind: str, x: Expr, window: Window, *args: Any, **keywords: Any) -> Expr:
    return getattr(F, f"{kind}_pool{window.rank}d")(
        x,
        *args,
        kernel_size=compact(window.kernel),
        stride=compact(window.strides),
        **keywords,
    )


def _padding(node: Pool) -> dict[str, Expr]:
    return {
        "padding": unless(compact(node.window.before), 0),
        "ceil_mode": unless(node.ceil_mode, False),
    }


def _reduce_windows(x: Expr, window: Window, reduce: Expr, ctx: Context) -> Expr:
    geometry = map(per_axis, (window.kernel, window.strides, window.dilations))
    return ctx.helper("reduce_windows")(x, reduce, *geometry)


@implements(MaxPool)
def max_pool(node: MaxPool, ctx: Context) -> list[Expr]:
    x, window = ctx.tensor(node.x), node.covering_window()
    with_indices = node.with_indices and ctx.wants(node.outputs[1])
    is_integer = node.x.dtype.is_integer  # few devices pool integers
    source = x.float() if is_integer else x
    keywords = {"dilation": unless(compact(window.dilations), 1)}
    if is_padded_by_torch := _torch_can_pad(node):
        keywords |= _padding(node)
    else:
        source = padded(source, window, ctx, fill=-math.inf)
    if not with_indices:
        if window.rank > 3:
            results = [_reduce_windows(source, window, torch.amax, ctx)]
        else:
            results = [_pool("max", source, window, **keywords)]
    elif window.rank > 3:
        raise UnsupportedError(f"PyTorch finds no indices over {window.rank} axes")
    else:
        source = x if is_padded_by_torch and not is_integer else ctx.let(source)
        pooled = _pool("max", source, window, **keywords, return_indices=True)
        y, local = ctx.unpack(pooled, ["", "indices"])
        margins = {}
        if window.is_padded and not is_padded_by_torch:
            margins["padded_shape"] = source.shape
            margins["before"] = _pads_before(x, source, window)
        order = unless(node.column_major, False)
        indices = ctx.helper("flat_indices")(
            local, x.shape, **margins, transposed=order
        )
        results = [y, indices]
    if is_integer:
        results[0] = results[0].to(ctx.dtype(node.x))
    return results


def _pads_before(x: Expr, source: Expr, window: Window) -> Any:
    if not window.same:
        return window.before
    totals = [source.shape[i] - x.shape[i] for i in range(2, 2 + window.rank)]
    halves = [(t if window.same == "SAME_UPPER" else t + 1) // 2 for t in totals]
    return tuple(map(Name("min"), totals, halves) if window.may_skip else halves)


def _torch_can_average(node: Pool) -> bool:
    """torch has no dilation here, and no 16-bit avg_pool3d on the CPU."""
    most_axes = 2 if node.x.dtype.bits == 16 else 3
    return not node.window.is_dilated and node.window.rank <= most_axes


def _mean(x: Expr, node: Pool, ctx: Context) -> Expr:
    window = node.window
    if not _torch_can_average(node):
        return _reduce_windows(x, window, torch.mean, ctx)
    return _pool("avg", x, window)


@implements(AveragePool)
def average_pool(node: AveragePool, ctx: Context) -> Expr:
    x, window, covering = ctx.tensor(node.x), node.window, node.covering_window()
    # avg_pool3d wants an input as large as the kernel, however it is padded.
    if _torch_can_pad(node) and not window.is_dilated and window.rank < 3:
        counts_pads = node.count_include_pad or not window.is_padded
        return _pool(
            "avg",
            x,
            window,
            **_padding(node),
            count_include_pad=unless(counts_pads, True),
        )
    mean = _mean(padded(x, covering, ctx), node, ctx)
    if not covering.is_padded or (node.count_include_pad and covering == window):
        return mean
    counted = torch.ones_like(x[:1, :1])
    if node.count_include_pad:
        counted = padded(counted, window, ctx, fill=1)
        overhang = [a - b for a, b in zip(covering.after, window.after)]
        covering = window.with_pads([0] * window.rank, overhang)
    counted = ctx.let(padded(counted, covering, ctx), "counted")
    return mean / ctx.let(_mean(counted, node, ctx), "share")


@implements(LpPool)
def lp_pool(node: LpPool, ctx: Context) -> Expr:
    x, window = ctx.tensor(node.x), node.covering_window()
    x = padded(x if node.p % 2 == 0 else x.abs(), window, ctx)
    if not _torch_can_average(node):
        return _reduce_windows(x.pow(node.p), window, torch.sum, ctx).pow(1 / node.p)
    return _pool("lp", x, window, node.p)


def _spatial_axes(x: Expr, rank: int | None) -> Any:
    if rank is None:
        return Name("tuple")(Name("range")(2, x.ndim))
    return 2 if rank == 3 else tuple(range(2, rank))


@implements(GlobalAveragePool)
def global_average_pool(node: GlobalAveragePool, ctx: Context) -> Expr:
    x, rank = ctx.tensor(node.x), node.x.rank
    if rank == 4:
        return F.adaptive_avg_pool2d(x, 1)
    return x.mean(dim=_spatial_axes(x, rank), keepdim=True)


@implements(GlobalMaxPool)
def global_max_pool(node: GlobalMaxPool, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    return x.amax(dim=_spatial_axes(x, node.x.rank), keepdim=True)


@implements(GlobalLpPool)
def global_lp_pool(node: GlobalLpPool, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    axes = _spatial_axes(x, node.x.rank)
    return torch.linalg.vector_norm(x, node.p, dim=axes, keepdim=True)
