from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.ops.arithmetic import fitting_scalar
from onnx_import.codegen.ops.size_list import shape_argument, shape_arguments
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, Name
from onnx_import.codegen.python.symbols import torch
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.constants import Full, Range


@implements(Full)
def full(node: Full, ctx: Context) -> Expr:
    like = ctx.like(node.output)
    if repr(node.fill.scalar) in ("0", "0.0", "False", "1", "1.0", "True"):
        function = torch.ones if node.fill.scalar else torch.zeros
        return function(*shape_arguments(node.shape, ctx), **like)
    return torch.full(
        shape_argument(node.shape, ctx), fitting_scalar(node.fill, ctx), **like
    )


@implements(Range)
def arange(node: Range, ctx: Context) -> Expr:
    start, limit, delta = map(ctx.scalar, node.inputs)
    dtype, length = node.output.dtype, node.length()
    counts_from_zero = node.start.scalar == 0 and node.delta.scalar == 1
    keywords = {
        "dtype": None if dtype is DType.INT64 else ctx.dtype(node.output),
        "device": ctx.device,
    }
    if length == 0:
        return torch.arange(0, **keywords)
    is_whole = dtype.is_integer or (
        length is not None and all(v.scalar.is_integer() for v in node.inputs)
    )
    # torch refuses a range that runs backwards, so only a known length goes directly.
    if is_whole and length is not None:
        bounds = [start, limit] if node.delta.scalar == 1 else [start, limit, delta]
        return torch.arange(*([limit] if counts_from_zero else bounds), **keywords)
    if is_whole and counts_from_zero:
        return torch.arange(Name("max")(limit, 0), **keywords)
    if length is not None:  # torch would round the count of fractional steps otherwise
        steps = delta * torch.arange(ctx.dim(length), **keywords)
        return steps if node.start.scalar == 0 else start + steps
    return ctx.helper("count_range")(
        start, limit, delta, ctx.dtype(node.output), ctx.device
    )
