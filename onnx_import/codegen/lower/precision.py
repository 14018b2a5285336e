"""Which float values follow `model.to(dtype)`, and which keep their ONNX type.

The model's main float type follows. Positions and sizes that were cast to float do
not, since bfloat16 cannot count past 256: they stay as they are until they meet data.
"""

from __future__ import annotations

from collections import Counter

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Role, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.activations import Clip
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.constants import Range
from onnx_import.ir.nodes.fused import Roll, Stack, WithNumber
from onnx_import.ir.nodes.matmul import MatMul
from onnx_import.ir.nodes.rare.linalg import Einsum
from onnx_import.ir.nodes.reduce import Cumulative
from onnx_import.ir.nodes.reshape import Expand, Rearrangement, Transpose
from onnx_import.ir.nodes.slicing import Concat, Gather, Slice
from onnx_import.ir.nodes.splitting import Split, Tile
from onnx_import.ir.nodes.unary import Unary

# Nodes whose emitters take each operand through `Context.tensor` or `Context.operand`.
_CARRIES_POSITIONS = (
    *(Binary, Where, Unary, MatMul, Concat, Slice, Gather),
    *(Rearrangement, Transpose, Expand, Roll, Stack),
    *(WithNumber, Clip, Tile, Split, Einsum),
)
_ORDER_TESTS = ("Less", "LessOrEqual", "Greater", "GreaterOrEqual")


def _is_float(value: Value) -> bool:
    return isinstance(value.type, TensorType) and value.dtype.is_trainable


class Precision:
    def __init__(self, graph: Graph) -> None:
        self.main = _main_float_type(graph)
        self.pinned: set[Value] = set()
        self._pinned_nodes: set[Node] = set()
        if self.main is DType.FLOAT32:
            self._pin(graph)

    def follows(self, value: Value) -> bool:
        return (
            _is_float(value) and value.dtype is self.main and value not in self.pinned
        )

    def is_island(self, value: Value) -> bool:
        """Whether this is float32 in a half-precision model, and so must stay float32."""
        is_half = self.main in (DType.FLOAT16, DType.BFLOAT16)
        return is_half and _is_float(value) and value.dtype is DType.FLOAT32

    def is_pinned(self, node: Node | None) -> bool:
        return node in self._pinned_nodes

    def _pin(self, graph: Graph) -> None:
        # Integers that count positions or steps, as opposed to masks and token ids.
        integers = [value for value in graph.inputs if not _is_float(value)]
        counts = self._feeding_exact_steps(graph).intersection(integers)
        readers = graph.readers()
        for node in graph.walk():
            if node.subgraphs:
                continue
            has_count = any(
                v in counts or v.sizes is not None for v in self._data(node)
            )
            if isinstance(node, Range | Cumulative):
                counts.add(node.output)
            elif has_count and isinstance(node, (*_CARRIES_POSITIONS, Cast)):
                if (
                    isinstance(node.output.type, TensorType)
                    and node.output.dtype.is_integer
                ):
                    counts.update(node.outputs)
            if self._stays_exact(node, counts, readers):
                self._pinned_nodes.add(node)
                self.pinned.update(filter(self.follows, node.outputs))

    def _feeding_exact_steps(self, graph: Graph) -> set[Value]:
        """The values that reach a step where a small error changes the whole result."""
        found: set[Value] = set()
        for node in reversed(list(graph.walk())):
            carries = isinstance(node, (*_CARRIES_POSITIONS, Cast))
            if _magnifies_errors(node) or (
                carries and found.intersection(node.outputs)
            ):
                found.update(self._data(node))
        return found

    @staticmethod
    def _data(node: Node) -> tuple[Value, ...]:
        moves_first = isinstance(
            node, Rearrangement | Expand | Slice | Gather | Tile | Split
        )
        return node.inputs[:1] if moves_first else node.inputs

    def _stays_exact(
        self, node: Node, counts: set[Value], readers: dict[Value, list[Node | None]]
    ) -> bool:
        if any(_is_wave(value) for value in node.inputs):
            return False
        if isinstance(node, Range):
            return node.output.dtype is self.main
        if isinstance(node, Cast):
            x = node.x
            if x in self.pinned:
                return node.to is not self.main
            is_position = x in counts or x.sizes is not None
            is_wide = x.dtype in (DType.INT32, DType.INT64)
            return node.to is self.main and is_wide and is_position
        floats = [value for value in node.inputs if _is_float(value)]
        if not isinstance(node, _CARRIES_POSITIONS) or not self.pinned.intersection(
            floats
        ):
            return False
        return all(value in self.pinned or _is_fixed(value) for value in floats)


def _magnifies_errors(node: Node) -> bool:
    if isinstance(node, Cast):
        return _is_float(node.x) and node.to.is_integer
    if isinstance(node, Binary):
        return _is_float(node.a) and node.op in _ORDER_TESTS
    return isinstance(node, Unary) and node.op in (
        "Sin",
        "Cos",
        "Floor",
        "Ceil",
        "Round",
    )


def _is_wave(value: Value) -> bool:
    """The sine or cosine of a position is small, so any float type holds it."""
    return isinstance(value.producer, Unary) and value.producer.op in ("Sin", "Cos")


def _is_fixed(value: Value) -> bool:
    """Whether a value is a constant, or one rearranged, and not a trained weight."""
    while isinstance(value.producer, Rearrangement | Transpose | Expand):
        value = value.producer.x
    return value.data is not None and value.role is not Role.PARAMETER


def _main_float_type(graph: Graph) -> DType | None:
    """The type of most weights, else of the first float input."""
    elements: Counter[DType] = Counter()
    for node in graph.walk():
        for value in node.inputs:
            if value.data and _is_float(value) and value.known is None:
                elements[value.dtype] += value.data.size
    if elements:
        return elements.most_common(1)[0][0]
    return next((value.dtype for value in graph.inputs if _is_float(value)), None)
