"""Cancel the transposes that wrap each convolution of a channels-last model."""

from __future__ import annotations

from onnx_import.ir.core.graph import Node, Role, Value
from onnx_import.ir.nodes.activations import Activation, PRelu
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.reshape import Transpose
from onnx_import.ir.nodes.slicing import Concat
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.pattern import keeps_rank
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()

_TO_CHANNELS_LAST = {(0, 2, 3, 1): (0, 3, 1, 2), (0, 2, 3, 4, 1): (0, 4, 1, 2, 3)}


def _channels_first(value: Value, rewriter: Rewriter) -> Transpose | None:
    """The Transpose that made `value` channels-last, outside any module."""
    node = rewriter.producer(value)
    if not isinstance(node, Transpose) or node.perm not in _TO_CHANNELS_LAST:
        return None
    return None if node.origin.scope or rewriter.origin.scope else node


@RULES.on(Unary, Binary, Activation, Concat)
def transpose_later(node: Node, rewriter: Rewriter) -> Replacement:
    """Work on the channels-first tensors, until the opposite Transpose is reached."""
    moves = {value: _channels_first(value, rewriter) for value in node.inputs}
    move = next(filter(None, moves.values()), None)
    if move is None or move.perm is None or isinstance(node, PRelu):
        return None
    operands = {}
    for value, own in moves.items():
        if own and own.perm == move.perm:
            operands[value] = own.x
        elif isinstance(node, Concat) or not keeps_rank(value, move.x):
            return None
        elif moved := _moved_constant(value, _TO_CHANNELS_LAST[move.perm], rewriter):
            operands[value] = moved
        else:
            return None
    changes: dict[str, object] = {
        name: operands[field]
        for name, field in node.fields().items()
        if isinstance(field, Value)
    }
    if isinstance(node, Concat):
        parts = tuple(operands[part] for part in node.parts)
        changes = {"parts": parts, "axis": move.perm[node.axis]}
    return move.replace(x=rewriter.add(node.replace(**changes)))


def _moved_constant(
    value: Value, perm: tuple[int, ...], rewriter: Rewriter
) -> Value | None:
    data = value.data
    if data is None or data.size == 1:
        return value if data else None
    if rewriter.reads[value] > 1 or value.role in (Role.PARAMETER, Role.BUFFER):
        return None
    full = data.reshape((1,) * (len(perm) - len(data.shape)) + data.shape)
    return Value.of(full.transpose(perm), value.name, value.role)


@RULES.on(Transpose)
def transpose_back(node: Transpose, rewriter: Rewriter) -> Replacement:
    move = _channels_first(node.x, rewriter)
    is_opposite = move and move.perm and _TO_CHANNELS_LAST[move.perm] == node.perm
    return move.x if move and is_opposite else None
