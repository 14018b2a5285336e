"""Integer inputs that count positions or steps, as opposed to masks and token ids."""

from __future__ import annotations

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.activations import Clip
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.fused import Roll, Stack, WithNumber
from onnx_import.ir.nodes.matmul import MatMul
from onnx_import.ir.nodes.rare.linalg import Einsum
from onnx_import.ir.nodes.reshape import Expand, Rearrangement, Transpose
from onnx_import.ir.nodes.slicing import Concat, Gather, Slice
from onnx_import.ir.nodes.splitting import Split, Tile
from onnx_import.ir.nodes.unary import Unary

# Nodes that do to a position what they would do to any number.
CARRIES_POSITIONS = (
    *(Binary, Where, Unary, MatMul, Concat, Slice, Gather),
    *(Rearrangement, Transpose, Expand, Roll, Stack),
    *(WithNumber, Clip, Tile, Split, Einsum),
)
_ORDER_TESTS = ("Less", "LessOrEqual", "Greater", "GreaterOrEqual")
_EXACT_STEPS = ("Sin", "Cos", "Floor", "Ceil", "Round")


def is_float(value: Value) -> bool:
    return isinstance(value.type, TensorType) and value.dtype.is_trainable


def data_operands(node: Node) -> tuple[Value, ...]:
    """The operands whose numbers reach the result, without shapes and indices."""
    moves_first = isinstance(
        node, Rearrangement | Expand | Slice | Gather | Tile | Split
    )
    return node.inputs[:1] if moves_first else node.inputs


def counting_inputs(graph: Graph) -> set[Value]:
    """Integer inputs that reach a step where a small error changes the whole result."""
    found: set[Value] = set()
    for node in reversed(list(graph.walk())):
        carries = isinstance(node, (*CARRIES_POSITIONS, Cast))
        if _magnifies_errors(node) or (carries and found.intersection(node.outputs)):
            found.update(v for v in data_operands(node) if not _is_flag(v))
    return {value for value in graph.inputs if value in found and not is_float(value)}


def _is_flag(value: Value) -> bool:
    return isinstance(value.type, TensorType) and value.dtype is DType.BOOL


def _magnifies_errors(node: Node) -> bool:
    if isinstance(node, Cast):
        return is_float(node.x) and node.to.is_integer
    if isinstance(node, Binary):
        return is_float(node.a) and node.op in _ORDER_TESTS
    return isinstance(node, Unary) and node.op in _EXACT_STEPS
