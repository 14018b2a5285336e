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
    result = torch.einsum(node.equation, *map(ctx.tensor, node.operands))
    dtype = node.output.dtype
    is_widened = dtype.is_integer and dtype.bits < 64  # by a sum within one operand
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
