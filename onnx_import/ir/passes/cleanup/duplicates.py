"""Compute once what one module computes twice.

Equal nodes of different modules stay, so that repeated blocks remain alike.
"""

from __future__ import annotations

from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.constants import Range
from onnx_import.ir.nodes.reshape import Expand, Rearrangement, Transpose
from onnx_import.ir.nodes.slicing import Concat, Gather, Slice
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()

_PURE = (
    *(Binary, Where, Unary, Cast, Range, Concat, Gather, Slice),
    *(Rearrangement, Transpose, Expand),
)
MAX_COMPARED = 16  # elements of a constant that counts by its contents


def _identity(field: object) -> object:
    if isinstance(field, tuple):
        return tuple(map(_identity, field))
    if not isinstance(field, Value) or field.producer is not None:
        return field
    if field.sizes is not None:
        return field.dtype, field.shape, tuple(field.sizes.flat)
    if field.data is None or field.data.size > MAX_COMPARED or field.known is None:
        return field
    if field.dtype.is_float and field.data.size > 1:
        return field  # may be a weight
    return field.dtype, field.shape, field.known.tobytes()


@RULES.on(*_PURE)
def duplicate(node: Node, rewriter: Rewriter) -> Replacement:
    if not rewriter.has_scopes:
        return None  # there is no telling where a block ends
    key = (type(node), node.origin.scope, _identity(tuple(node.fields().values())))
    first = rewriter.seen.get(key)
    if first and rewriter.producer(first.output) and rewriter.reads[first.output]:
        return first.output if first.output.shape == node.output.shape else None
    rewriter.seen[key] = node
    return None
