"""Tell weights from constants, by what they hold and how they are used."""

from __future__ import annotations

import math

from onnx_import.ir.analysis.tables import (
    FILTER_BANK,
    MAX_DENSITY,
    formula_behind,
    is_mask_or_index,
    is_written_by_hand,
)
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import MAX_UNNAMED_LITERAL, Graph, Node, Role, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.constants import Full
from onnx_import.ir.nodes.conv import Conv
from onnx_import.ir.nodes.fused import SliceAssignment, Stack
from onnx_import.ir.nodes.indexing import Scatter
from onnx_import.ir.nodes.integer import IntegerProduct, StaticLayer
from onnx_import.ir.nodes.matmul import Linear, MatMul
from onnx_import.ir.nodes.padding import Pad
from onnx_import.ir.nodes.quantize import DynamicQuantize, Quantize
from onnx_import.ir.nodes.reduce import Reduce
from onnx_import.ir.nodes.reshape import Rearrangement, Transpose
from onnx_import.ir.nodes.shared.stored import data_of
from onnx_import.ir.nodes.slicing import Gather, Slice
from onnx_import.ir.nodes.splitting import Split
from onnx_import.ir.nodes.unary import Unary


def is_weight(value: Value) -> bool:
    """Whether a constant is trained, as far as a glance at it tells."""
    if value.role is not Role.UNKNOWN:
        return value.role is Role.PARAMETER
    data = data_of(value)
    is_literal = data.size <= MAX_UNNAMED_LITERAL and is_written_by_hand(data)
    return not (is_literal or is_mask_or_index(data))


class Roles:
    """The closer look, for what would otherwise become a parameter."""

    def __init__(self, graph: Graph) -> None:
        self._readers = graph.readers()
        self._unreached = _behind_integers(graph)
        self._filters = {
            value
            for node in graph.walk()
            if _is_magnitude(node)
            for value in _filters_before(node)
        }

    def why_fixed(self, value: Value, *, in_layer: bool) -> str:
        """The reason not to train a constant, or ""."""
        data, readers = data_of(value), self._readers.get(value, [])
        if value in self._unreached:
            return "no gradient passes the integers after it"
        if value in self._filters:
            return "it makes a spectrum, whose magnitude has no gradient in silence"
        if value.role is Role.BUFFER:
            return "it was a buffer"
        if in_layer:
            return formula_behind(data) if len(data.shape) > 1 else ""
        if readers and all(node and _is_test(node) for node in readers):
            return "it is only compared with"
        if readers and all(_fills_filter_bank(value, node) for node in readers):
            return FILTER_BANK
        if value.role is Role.UNKNOWN and is_written_by_hand(data):
            return "round or recurring numbers, such as anchors"
        return formula_behind(data)


def _is_test(node: Node) -> bool:
    return isinstance(node, Binary) and node.dtype is DType.BOOL


def _fills_filter_bank(value: Value, node: Node | None) -> bool:
    """Whether it holds the few elements of a table that are not zero, none negative."""
    if not isinstance(node, Scatter | SliceAssignment) or node.updates is not value:
        return False
    if isinstance(node, Scatter) and not node.indices.data:
        return False
    table = node.x.producer
    if not (isinstance(table, Full) and table.fill.scalar == 0 and table.shape.ints):
        return False
    data = data_of(value)
    is_sparse = 0 < data.size < MAX_DENSITY * math.prod(table.shape.ints)
    return is_sparse and bool(data.read().min() >= 0)


def _behind_integers(graph: Graph) -> set[Value]:
    """The constants that reach the outputs only through quantized tensors."""
    nodes = list(graph.walk())
    if not any(map(_gives_codes, nodes)):
        return set()
    # An output may itself be quantized; a loss would start just before that.
    pending = [(value, True) for value in graph.outputs]
    reached: set[tuple[Value, bool]] = set()
    while pending:
        value, is_last = item = pending.pop()
        if item in reached:
            continue
        reached.add(item)
        node = value.producer
        if node and (
            not _gives_codes(node) or (is_last and isinstance(node, Quantize))
        ):
            is_last = is_last and not _is_float(value)
            inner = (
                output for subgraph in node.subgraphs for output in subgraph.outputs
            )
            pending += ((operand, is_last) for operand in (*node.inputs, *inner))
    constants = {value for node in nodes for value in node.inputs if value.data}
    return constants - {value for value, _ in reached}


def _gives_codes(node: Node) -> bool:
    kinds = Quantize | DynamicQuantize | IntegerProduct | StaticLayer
    return isinstance(node, kinds) and not _is_float(node.output)


def _is_float(value: Value) -> bool:
    return isinstance(value.type, TensorType) and value.dtype.is_float


def _is_magnitude(node: Node) -> bool:
    """`sqrt(real ** 2 + imag ** 2)`, with nothing to keep it from zero."""
    is_power = (
        isinstance(node, Binary) and node.op == "Pow" and 0 < (node.b.scalar or 0) < 1
    )
    if not (is_power or (isinstance(node, Unary) and node.op == "Sqrt")):
        return False
    match total := _unmoved(node.inputs[0]).producer:
        case Binary(op="Add"):
            return all(map(_is_square, total.inputs))
        case Reduce(op="Sum" | "SumSquare") if total.axes and len(total.axes) == 1:
            is_squared = total.op == "SumSquare" or _is_square(total.x)
            return is_squared and total.x.dim(total.axes[0]) == 2
    return False


def _unmoved(value: Value) -> Value:
    while isinstance(
        node := value.producer, Rearrangement | Transpose | Slice | Gather
    ):
        value = node.x
    return value


def _is_square(value: Value) -> bool:
    node = _unmoved(value).producer
    if not isinstance(node, Binary):
        return False
    return (
        node.b.scalar == 2
        if node.op == "Pow"
        else node.op == "Mul" and node.a is node.b
    )


def _filters_before(magnitude: Node) -> set[Value]:
    """The constants on the way from the inputs, unless a network lies on it."""
    linear = (
        Conv | Linear | MatMul | Binary | Reduce | Pad | Slice | Split | Stack | Full
    )
    pending, seen = list(magnitude.inputs), set(magnitude.inputs)
    while pending:
        node = pending.pop().producer
        if node is None or not _is_float(node.output):
            continue
        is_negation = isinstance(node, Unary) and node.op == "Neg"
        is_transform = node.origin.op_type in ("STFT", "DFT")
        if not (
            isinstance(node, linear)
            or node.takes_any_type
            or is_negation
            or is_transform
        ):
            return set()
        pending += set(node.inputs) - seen
        seen.update(node.inputs)
    return {value for value in seen if value.data}
