from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.python.symbols import F, torch
from onnx_import.ir.nodes.unary import Unary

_ACTIVATIONS = ("Relu", "Softplus", "Softsign", "HardSwish", "Mish")


@implements(Unary)
def unary(node: Unary, ctx: Context) -> Expr:
    x, name = ctx.tensor(node.x), node.op.lower()
    if node.op == "Neg":
        return -x
    if node.op in ("Not", "BitwiseNot"):
        return ~x
    if node.op == "Sign" and node.x.dtype.is_float:
        return torch.where(x.isnan(), x, x.sign())  # torch gives 0 for NaN
    if node.op == "Erf" and node.x.dtype.is_integer:
        return x.erf().to(ctx.dtype(node.output))
    if node.op in ("Cos", "Sin"):
        return ctx.let(getattr(x, name)(), name)
    return getattr(F, name)(x) if node.op in _ACTIVATIONS else getattr(x, name)()
