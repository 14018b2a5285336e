"""Store weights in the form in which the model uses them."""

from __future__ import annotations

from onnx_import.ir.analysis.tables import is_written_by_hand
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.graph import Role, Value
from onnx_import.ir.core.weight_names import is_checkpoint_key
from onnx_import.ir.nodes.matmul import Linear, MatMul
from onnx_import.ir.nodes.reshape import (
    Rearrangement,
    Transpose,
)
from onnx_import.ir.nodes.shared.stored import data_of
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()

MAX_STEPS = 4


def _rearranged(node: Rearrangement | Transpose, data: TensorData) -> TensorData | None:
    if isinstance(node, Transpose):
        return data.transpose(node.perm) if node.perm else None
    shape = node.output.static_shape
    return None if shape is None else data.reshape(shape)


def _stored(value: Value, rewriter: Rewriter) -> tuple[Value, TensorData] | None:
    """The weight that only `value` is made from, and the contents of `value`."""
    steps: list[Rearrangement | Transpose] = []
    while isinstance(node := rewriter.private(value), Rearrangement | Transpose):
        if len(steps) == MAX_STEPS:
            return None
        steps.append(node)
        value = node.x
    data = value.data
    for step in reversed(steps):
        data = data and _rearranged(step, data)
    return (value, data) if data and rewriter.reads[value] == 1 else None


def _may_be_trained(value: Value) -> bool:
    data = data_of(value)
    if value.role is Role.CONSTANT and data.size == 1:  # as the bias of one channel is
        is_vector = bool(data.lineages and data.lineages[0].source.shape)
        return is_vector and data.dtype.is_trainable and not is_written_by_hand(data)
    return value.role in (Role.PARAMETER, Role.UNKNOWN)


def has_checkpoint_key(weight: Value) -> bool:
    """Whether a layer that stored it under another key would break the user's checkpoint."""
    return weight.role is Role.PARAMETER and is_checkpoint_key(weight.name)


def as_weight(value: Value, shape: tuple[int, ...], rewriter: Rewriter) -> Value | None:
    """The trained constant behind `value`, stored in `shape`."""
    if value.data and value.shape == shape:
        return value if _may_be_trained(value) else None
    if (found := _stored(value, rewriter)) is None or not _may_be_trained(found[0]):
        return None
    source, data = found
    if source.shape == shape and len(shape) == 1:
        return (
            source  # the callers' shapes have one long axis, so the order is the same
        )
    return Value.of(data.reshape(shape), source.name, source.role)


@RULES.on(Rearrangement, Transpose)
def rearranged_constant(
    node: Rearrangement | Transpose, rewriter: Rewriter
) -> Replacement:
    """A weight with a checkpoint key keeps its shape, so that the checkpoint loads."""
    x = node.x
    if x.data is None or x.role in (Role.PARAMETER, Role.BUFFER):
        return None
    data = _rearranged(node, x.data) if rewriter.reads[x] == 1 else None
    return Value.of(data, x.name, x.role) if data else None


@RULES.on(MatMul)
def product_with_weight(node: MatMul, rewriter: Rewriter) -> Replacement:
    matrix, source = node.b, rewriter.producer(node.b)
    if matrix.rank != 2 or not matrix.dtype.is_trainable:
        return None
    if isinstance(source, Transpose) and source.x.data:
        return Linear(x=node.a, weight=source.x, transposed=True)
    return Linear(x=node.a, weight=matrix) if matrix.data else None
