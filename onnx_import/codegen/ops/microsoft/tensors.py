from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.python.symbols import torch
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.microsoft.tensors import Distances, Inverse


@implements(Inverse)
def inverse(node: Inverse, ctx: Context) -> Expr:
    x = ctx.tensor(node.x)
    if node.x.dtype is DType.FLOAT16:
        return torch.linalg.inv(x.float()).to(ctx.dtype(node.output))
    return torch.linalg.inv(x)


@implements(Distances)
def distances(node: Distances, ctx: Context) -> Expr:
    lengths = torch.cdist(ctx.tensor(node.a), ctx.tensor(node.b))
    return lengths.square() if node.squared else lengths
