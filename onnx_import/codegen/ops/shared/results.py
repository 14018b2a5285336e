"""Results that the caller may change without changing the model."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.lower.memory import strided_values
from onnx_import.codegen.python.annotations import TENSOR
from onnx_import.codegen.python.expr import (
    Expr,
    Var,
    binary,
    comprehension,
    conditional,
)
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.core.types import OptionalType, SequenceType, TensorType, Type
from onnx_import.ir.nodes.cast import BitCast, Cast
from onnx_import.ir.nodes.control import If, Repetition


def owned_results(graph: Graph, ctx: Context) -> list[Expr]:
    """The graph's outputs, which show neither our layout nor a constant's memory."""
    results, strided = [], strided_values(graph)
    for value in graph.outputs:
        result = ctx.tensor(value)
        if _may_view_constant(value):
            result = _copied(result, value.type)
        results.append(result.contiguous() if value in strided else result)
    return results


def _may_view_constant(output: Value) -> bool:
    pending, seen = [output], {output}
    while pending:
        value = pending.pop()
        if value.data is not None and (value.data.size or value is output):
            return True
        if value.producer is not None:
            shared = set(_shared_operands(value.producer, value)) - seen
            pending += shared
            seen |= shared
    return False


def _shared_operands(node: Node, result: Value) -> Sequence[Value]:
    """The values whose memory `result` could share."""
    if node.gives_new_tensor:
        return ()
    if isinstance(node, If):
        index = node.outputs.index(result)
        return [branch.outputs[index] for branch in node.subgraphs]
    if isinstance(node, Repetition) and result in node.outputs[len(node.initial) :]:
        return ()  # stacked
    if isinstance(node, Cast | BitCast):  # `model.to(dtype)` can leave nothing to do
        return node.inputs
    operands = [*node.inputs, *(v for g in node.subgraphs for v in g.outputs)]
    is_plain = all(isinstance(v.type, TensorType) for v in (*operands, result))
    if is_plain and not node.subgraphs:
        operands = operands[:1]  # assuming a view costs at most a copy
    return [v for v in operands if _element(v.type) is _element(result.type)]


def _element(type: Type) -> DType | None:
    while isinstance(type, SequenceType | OptionalType):
        type = type.element
    return type.dtype if isinstance(type, TensorType) else None


def _copied(expr: Expr, type: Type) -> Expr:
    match type:
        case TensorType(dtype):
            return expr.copy() if dtype is DType.STRING else expr.clone()
        case SequenceType(element):
            item = Var("item", TENSOR)
            return comprehension(_copied(item, element), item, expr)
        case OptionalType(element):
            return conditional(binary(expr, "is", None), None, _copied(expr, element))
    return expr
