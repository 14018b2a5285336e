"""Let torch move elements of the types for which it has few kernels, or none."""

from __future__ import annotations

from collections.abc import Callable

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import WIDE_UNSIGNED, torch_dtype
from onnx_import.codegen.names import torch
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.dtypes import DType
from onnx_import.ir.graph import Value

Restore = Callable[[Expr], Expr]


def as_tensors(ctx: Context, *values: Value) -> tuple[list[Expr], Restore]:
    """Operands of one type as tensors, and the way back: strings become numbers."""
    operands = [ctx.tensor(value) for value in values]
    if values[0].dtype is not DType.STRING:
        return operands, lambda result: result
    encoded = ctx.helper("encode_strings")(*operands)
    words, *codes = ctx.unpack(encoded, ["words", *["codes"] * len(values)])
    words.annotation = "np.ndarray"
    return [*codes], lambda result: ctx.helper("decode_strings")(words, result)


def as_indexable(ctx: Context, *values: Value) -> tuple[list[Expr], Restore]:
    """Like `as_tensors`; float8 and wide unsigned types become their bits."""
    dtype = values[0].dtype
    if dtype not in WIDE_UNSIGNED and not (dtype.is_float and dtype.bits == 8):
        return as_tensors(ctx, *values)
    bits = getattr(torch, f"int{dtype.bits}")
    operands = [ctx.tensor(value).view(bits) for value in values]
    return operands, lambda result: result.view(torch_dtype(dtype))
