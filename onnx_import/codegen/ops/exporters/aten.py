from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, binary
from onnx_import.codegen.python.symbols import F, torch
from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.exporters.aten import AtenCall

_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}


@implements(AtenCall)
def aten_call(node: AtenCall, ctx: Context) -> Expr | Sequence[Expr]:
    if node.function in _OPERATORS:
        a, b = node.operands
        return binary(ctx.tensor(a), _OPERATORS[node.function], ctx.operand(b, a))
    keywords = {k: _argument(a, ctx) for k, a in zip(node.keywords, node.arguments)}
    call = _function(node.function)(*map(ctx.tensor, node.operands), **keywords)
    if len(node.outputs) == 1:
        return call
    return ctx.unpack(call, ["values", *["indices"] * (len(node.outputs) - 1)])


def _function(name: str) -> Expr:
    prefix, _, rest = name.partition("_")
    if prefix in ("fft", "linalg"):
        return getattr(getattr(torch, prefix), rest)
    return getattr(F if prefix == "adaptive" else torch, name)


def _argument(argument: Any, ctx: Context) -> Any:
    if not isinstance(argument, Value):
        return argument
    if not argument.dtype.is_integer:
        return ctx.tensor(argument)
    return ctx.int(argument) if argument.rank == 0 else ctx.ints(argument)
