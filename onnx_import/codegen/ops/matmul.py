from __future__ import annotations

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Attribute, Expr, unless
from onnx_import.codegen.python.symbols import F, nn
from onnx_import.codegen.state.members import Weight
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.matmul import Linear, MatMul


@implements(MatMul)
def matmul(node: MatMul, ctx: Context) -> Expr:
    a, b = ctx.tensor(node.a), ctx.tensor(node.b)
    if ctx.precision.is_pinned(node):  # a buffer among them may have been narrowed
        return _float32(node.a, a) @ _float32(node.b, b)
    if node.a.dtype.is_integer:
        return ctx.helper("matmul_on_any_device")(a, b)
    return a @ b


def _float32(value: Value, tensor: Expr) -> Expr:
    """A cast among positions has already made float32, whatever the model's type."""
    return (
        tensor
        if isinstance(value.producer, Cast) and value.producer.x.dtype.is_integer
        else tensor.float()
    )


def _transposed(matrix: Expr) -> Expr:
    is_transposed = isinstance(matrix, Attribute) and matrix.label == "T"
    return matrix.parts[0] if is_transposed else matrix.T


@implements(Linear)
def linear(node: Linear, ctx: Context) -> Expr:
    if not node.transposed:
        checkpoint = ctx.checkpoint
        original = checkpoint.tied_table(node.weight)
        if original := original or checkpoint.packed_projection(node.weight, node.bias):
            node = node.replace(weight=original, transposed=True)
    x, weight = ctx.tensor(node.x), node.weight
    is_fast = (
        ctx.is_large_decoder and node.x.dtype is ctx.precision.main is DType.FLOAT32
    )
    if weight.data is not None:
        stored = Weight.of(weight)
        kind = ctx.helper("FastLinear") if is_fast else nn.Linear
        inputs, outputs = weight.data.shape[:: -1 if node.transposed else 1]
        if not node.transposed and ctx.checkpoint.key(weight):
            kind = ctx.helper("TransposedLinear")
        elif not node.transposed:
            stored = Weight(weight.data.transpose(), weight, _transposed)
        init = kind(inputs, outputs, bias=unless(node.bias is not None, True))
        if layer := ctx.layer(init, "linear", weight=stored, bias=node.bias):
            return layer(x)
    matrix = ctx.tensor(weight)
    if not (node.transposed or node.bias):
        return x @ matrix
    bias = [ctx.tensor(node.bias)] if node.bias else []
    function = ctx.helper("fast_linear") if is_fast else F.linear
    return function(x, matrix if node.transposed else _transposed(matrix), *bias)
