from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
    unless,
)
from onnx_import.codegen.python.symbols import nn, torch
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.rare.signal import (
    BLACKMAN,
    DFT,
    HANN,
    STFT,
    MelFilters,
    Window,
)

_NAMED_WINDOWS = {HANN: "hann_window", BLACKMAN: "blackman_window"}


@implements(DFT)
def dft(node: DFT, ctx: Context) -> Expr:
    x, name = ctx.tensor(node.x), "i" * node.inverse + "r" * node.onesided + "fft"
    if (axis := node.axis.scalar) is None:
        dim: Any = ctx.int(node.axis) % x.ndim
    else:
        dim = axis + 1 if axis < 0 else axis  # the axis of complex parts is gone
    result = getattr(torch.fft, name)(
        ctx.helper("as_signal")(x),
        n=node.length and ctx.int(node.length),
        dim=unless(dim, -1),
    )
    parts = result.unsqueeze(-1) if name == "irfft" else ctx.helper("as_parts")(result)
    return parts.to(x.dtype)


@implements(STFT)
def stft(node: STFT, ctx: Context) -> Expr:
    return ctx.helper("short_time_fft")(
        ctx.tensor(node.signal),
        ctx.int(node.length),
        ctx.int(node.step),
        window=ctx.optional(node.window),
        onesided=unless(node.onesided, True),
    )


def _table(
    node: Window | MelFilters, make: Callable[..., Expr], hint: str, ctx: Context
) -> Expr:
    """A buffer if the parameters are constants, else computed on each call."""
    dtype = node.dtype
    wide = torch.float64 if dtype is DType.FLOAT64 else None
    if any(value.data is None for value in node.inputs):
        return make(dtype=wide, device=ctx.device).to(ctx.dtype(node.output))
    table = make(dtype=wide)
    if dtype not in (DType.FLOAT32, DType.FLOAT64):
        table = table.to(torch_dtype(dtype))
    return ctx.attribute(nn.Buffer(table, persistent=False), hint)


@implements(Window)
def window(node: Window, ctx: Context) -> Expr:
    size, periodic = ctx.int(node.size), unless(node.periodic, True)

    def make(**keywords: Expr) -> Expr:
        # torch's own windows of one point are 1, whatever the formula gives.
        if node.weights in _NAMED_WINDOWS and (node.size.scalar or 0) > 1:
            return getattr(torch, _NAMED_WINDOWS[node.weights])(
                size, periodic=periodic, **keywords
            )
        return ctx.helper("cosine_window")(
            size, node.weights, periodic=periodic, **keywords
        )

    return _table(node, make, "window", ctx)


@implements(MelFilters)
def mel_filters(node: MelFilters, ctx: Context) -> Expr:
    counts = map(ctx.int, (node.bands, node.dft_length, node.sample_rate))
    edges = map(ctx.scalar, (node.low_hertz, node.high_hertz))
    make = functools.partial(ctx.helper("mel_weights"), *counts, *edges)
    return _table(node, make, "mel_filters", ctx)
