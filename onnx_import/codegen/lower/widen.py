"""Compute in a wider type where torch has storage for a type but few kernels.

uint16, uint32 and uint64 go through int64 and wrap around on the way back, and float8
goes through float32. So emitters meet these types only in the nodes exempted here.
"""

from __future__ import annotations

from typing import Any

from onnx_import.codegen.dtypes import UINT64_HELPERS, WIDE_UNSIGNED
from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Value, constant
from onnx_import.ir.core.origin import Origin
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cast import Cast

_WIDER = dict.fromkeys(WIDE_UNSIGNED, DType.INT64) | {
    dtype: DType.FLOAT32 for dtype in DType if dtype.is_float and dtype.bits == 8
}
# As int64, the upper half of uint64 is negative. Flipping the top bit restores the order.
_TOP_BIT = -(2**63)
_ORDERING = {
    *("Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Min", "Max", "Clip"),
    *("ReduceMin", "ReduceMax", "ArgMin", "ArgMax", "TopK", "Unique", "min", "max"),
}
# These would take the upper half for negative numbers.
_INEXACT = ("ReduceMean", "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp")


def widen(graph: Graph) -> None:
    nodes, graph.nodes = graph.nodes, []
    readers: dict[Value, list[Node | None]] = {}
    for node in nodes:
        for subgraph in node.subgraphs:
            widen(subgraph)
        if any(map(_wider, node.inputs + node.outputs)) and not _is_exempt(node):
            if node.origin.op_type in _INEXACT and node.output.dtype is DType.UINT64:
                raise UnsupportedError(
                    f"{node.origin}: torch cannot compute it in uint64"
                )
            readers = readers or Graph([], nodes, graph.outputs).readers()
            _Widening(node, graph.nodes).run(readers)
        else:
            graph.nodes.append(node)


def _wider(value: Value) -> DType | None:
    return _WIDER.get(value.type.dtype) if isinstance(value.type, TensorType) else None


def _is_exempt(node: Node) -> bool:
    if isinstance(node, Binary):
        return node.a.dtype is DType.UINT64 and node.op in UINT64_HELPERS
    return (
        node.takes_any_type
        or bool(node.subgraphs)
        or not all(isinstance(v.type, TensorType) for v in node.inputs + node.outputs)
    )


class _Widening:
    def __init__(self, node: Node, nodes: list[Node]) -> None:
        self.node, self.nodes = node, nodes
        self.origin: Origin = node.origin
        operations = {node.origin.op_type, getattr(node, "reduction", None)}
        self.compares = not _ORDERING.isdisjoint(operations)

    def run(self, readers: dict[Value, list[Node | None]]) -> None:
        outputs = self.node.outputs
        results = [_stand_in(v) if _wider(v) else v for v in outputs]
        node = self.node.map_inputs(self._widened)
        node = node.replace(**{k: _wider_types(f) for k, f in node.fields().items()})
        self.nodes.append(node.attach(self.origin, results))
        for result, output in zip(results, outputs):
            if result is not output and output in readers:
                result = self._flipped(result) if self._flips(output) else result
                narrowing = Cast(x=result, to=output.dtype, saturate=False)
                self.nodes.append(narrowing.attach(self.origin, [output]))

    def _flips(self, value: Value) -> bool:
        return self.compares and value.dtype is DType.UINT64

    def _widened(self, value: Value) -> Value:
        to = _wider(value)
        if to is None:
            return value
        if value.array is not None:
            array = value.array.astype(to.numpy)
            return constant(array ^ _TOP_BIT if self._flips(value) else array, to)
        wide = self._add(Cast(x=value, to=to))
        return self._flipped(wide) if self._flips(value) else wide

    def _flipped(self, x: Value) -> Value:
        return self._add(Binary(op="BitwiseXor", a=x, b=constant(_TOP_BIT)))

    def _add(self, node: Cast | Binary) -> Value:
        self.nodes.append(node.attach(self.origin, [Value(node.infer())]))
        return node.output


def _wider_types(field: Any) -> Any:
    """A node's field, with the result types that it declares widened too."""
    if isinstance(field, DType):
        return _WIDER.get(field, field)
    if isinstance(field, TensorType):
        return TensorType(_wider_types(field.dtype), field.shape)
    return tuple(map(_wider_types, field)) if type(field) is tuple else field


def _stand_in(output: Value) -> Value:
    wide = Value(TensorType(_WIDER[output.dtype], output.shape))
    wide.probes = output.probes
    return wide
