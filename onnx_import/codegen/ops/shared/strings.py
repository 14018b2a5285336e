"""Let torch move strings, which it cannot hold, as numbers."""

from __future__ import annotations

from collections.abc import Callable

from onnx_import.codegen.context import Context
from onnx_import.codegen.python.annotations import ARRAY
from onnx_import.codegen.python.expr import Expr
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value


def as_tensors(
    ctx: Context, *values: Value
) -> tuple[list[Expr], Callable[[Expr], Expr]]:
    """Operands of one type as tensors, and a function that turns a result back."""
    operands = [ctx.tensor(value) for value in values]
    if values[0].dtype is not DType.STRING:
        return operands, lambda result: result
    encoded = ctx.helper("encode_strings")(*operands)
    words, *codes = ctx.unpack(encoded, ["words", *["codes"] * len(values)])
    words.annotation = ARRAY
    return [*codes], lambda result: ctx.helper("decode_strings")(words, result)
