from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.members import Weight
from onnx_import.codegen.names import F, nn
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Attribute, Expr, unless
from onnx_import.ir.nodes.matmul import Linear, MatMul


@implements(MatMul)
def matmul(node: MatMul, ctx: Context) -> Expr:
    a, b = ctx.tensor(node.a), ctx.tensor(node.b)
    if ctx.precision.is_pinned(node):  # a buffer among them may have been narrowed
        return a.float() @ b.float()
    return a @ b


def _transposed(matrix: Expr) -> Expr:
    is_transposed = isinstance(matrix, Attribute) and matrix.label == "T"
    return matrix.parts[0] if is_transposed else matrix.T


@implements(Linear)
def linear(node: Linear, ctx: Context) -> Expr:
    x, weight = ctx.tensor(node.x), node.weight
    if weight.data is not None:
        stored = Weight.of(weight)
        if not node.transposed:
            stored = Weight(weight.data.transpose(), weight, _transposed)
        outputs, inputs = stored.data.shape
        init = nn.Linear(inputs, outputs, bias=unless(node.bias is not None, True))
        if layer := ctx.layer(init, weight=stored, bias=node.bias):
            return layer(x)
    matrix = ctx.tensor(weight)
    bias = [ctx.tensor(node.bias)] if node.bias else []
    return F.linear(x, matrix if node.transposed else _transposed(matrix), *bias)
