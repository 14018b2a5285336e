from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import (
    Expr,
)
from onnx_import.codegen.python.symbols import torch
from onnx_import.ir.nodes.rare.linalg import Det, Einsum, GroupedMatMul


@implements(Einsum)
def einsum(node: Einsum, ctx: Context) -> Expr:
    operands, dtype = [ctx.tensor(x) for x in node.operands], node.output.dtype
    if dtype.is_integer and len(operands) > 1:
        terms, labels = node.terms()
        equation = f"{','.join(terms)}->{labels}".replace(".", "...")
        result = ctx.helper("einsum_on_any_device")(equation, *operands)
    else:
        result = torch.einsum(node.equation, *operands)
    is_widened = dtype.is_integer and dtype.bits < 64  # by a sum
    return result.to(torch_dtype(dtype)) if is_widened else result


@implements(Det)
def det(node: Det, ctx: Context) -> Expr:
    return ctx.helper("determinant")(ctx.tensor(node.x))


@implements(GroupedMatMul)
def grouped_matmul(node: GroupedMatMul, ctx: Context) -> Expr:
    x, weight, groups = map(ctx.tensor, node.inputs)
    return ctx.helper("grouped_matmul")(
        x, weight.mT if node.transposed else weight, groups
    )
