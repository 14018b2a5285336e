from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.names import torch
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, Name
from onnx_import.ir.dtypes import DType
from onnx_import.ir.nodes.constants import Full, Range


@implements(Full)
def full(node: Full, ctx: Context) -> Expr:
    shape, like = ctx.ints(node.shape), ctx.like(node.output)
    fill = ctx.scalar(node.fill)
    if repr(node.fill.scalar) in ("0", "0.0", "False", "1", "1.0", "True"):
        function = torch.ones if node.fill.scalar else torch.zeros
        sizes = ctx.int_list(node.shape) if node.shape.dims else None
        return function(*(sizes or [shape]), **like)
    return torch.full(shape, fill, **like)


@implements(Range)
def arange(node: Range, ctx: Context) -> Expr:
    start, limit, delta = map(ctx.scalar, node.inputs)
    dtype = node.output.dtype
    counts_from_zero = node.start.scalar == 0 and node.delta.scalar == 1
    keywords = {
        "dtype": None if dtype is DType.INT64 else ctx.dtype(node.output),
        "device": ctx.device,
    }
    # torch refuses a range that runs backwards, so only a known length goes directly.
    length = node.output.dim(0)
    limits, starts = node.limit.dims, node.start.dims
    is_forward = (
        dtype.is_integer and limits and starts and length == limits[0] - starts[0]
    )
    if is_forward or (isinstance(length, int) and length > 0):
        bounds = [start, limit] if node.delta.scalar == 1 else [start, limit, delta]
        return torch.arange(*([limit] if counts_from_zero else bounds), **keywords)
    if counts_from_zero and dtype.is_integer:
        return torch.arange(Name("max")(limit, 0), **keywords)
    return ctx.helper("count_range")(
        start, limit, delta, ctx.dtype(node.output), ctx.device
    )
