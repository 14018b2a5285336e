"""Which float values follow `model.to(dtype)`, and which keep their ONNX type.

The model's main float type follows. Positions and sizes that were cast to float do
not, since bfloat16 cannot count past 256: they stay as they are until they meet data.
"""

from __future__ import annotations

from collections import Counter

from onnx_import.ir.analysis.positions import (
    CARRIES_POSITIONS,
    counting_inputs,
    data_operands,
    is_float,
)
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Role, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.constants import Range
from onnx_import.ir.nodes.reduce import Cumulative
from onnx_import.ir.nodes.reshape import Expand, Rearrangement, Transpose
from onnx_import.ir.nodes.unary import Unary


class Precision:
    def __init__(self, graph: Graph) -> None:
        self.main = _main_float_type(graph)
        self.pinned: set[Value] = set()
        self._pinned_nodes: set[Node] = set()
        if self.main is DType.FLOAT32:
            self._pin(graph)

    def follows(self, value: Value) -> bool:
        return is_float(value) and value.dtype is self.main and value not in self.pinned

    def is_island(self, value: Value) -> bool:
        """Whether this is float32 in a half-precision model, and so must stay float32."""
        is_half = self.main in (DType.FLOAT16, DType.BFLOAT16)
        return is_half and is_float(value) and value.dtype is DType.FLOAT32

    def is_pinned(self, node: Node | None) -> bool:
        return node in self._pinned_nodes

    def _pin(self, graph: Graph) -> None:
        counts = counting_inputs(graph)
        readers = graph.readers()
        for node in graph.walk():
            if node.subgraphs:
                continue
            has_count = any(
                v in counts or v.sizes is not None for v in data_operands(node)
            )
            if isinstance(node, Range | Cumulative):
                counts.add(node.output)
            elif has_count and isinstance(node, (*CARRIES_POSITIONS, Cast)):
                if (
                    isinstance(node.output.type, TensorType)
                    and node.output.dtype.is_integer
                ):
                    counts.update(node.outputs)
            if self._stays_exact(node, counts, readers):
                self._pinned_nodes.add(node)
                self.pinned.update(filter(self.follows, node.outputs))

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
        # Their emitters take each operand through `Context.tensor` or `Context.operand`.
        floats = [value for value in node.inputs if is_float(value)]
        if not isinstance(node, CARRIES_POSITIONS) or not self.pinned.intersection(
            floats
        ):
            return False
        return all(value in self.pinned or _is_fixed(value) for value in floats)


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
            if value.data and is_float(value) and value.known is None:
                elements[value.dtype] += value.data.size
    if elements:
        return elements.most_common(1)[0][0]
    return next((value.dtype for value in graph.inputs if is_float(value)), None)
