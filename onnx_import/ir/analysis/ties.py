"""Weights that serve both as a table of rows and as the matrix of a product."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.core.transforms import Array
from onnx_import.ir.nodes.packed import PackedEmbedding, PackedLinear, PackedMatrix
from onnx_import.ir.nodes.slicing import Gather

MIN_TIED = 64  # elements; smaller matrices may be equal by chance

Kind = tuple[DType, tuple[int, ...]]


class Tables:
    """The constant matrices that a graph looks rows up in."""

    def __init__(self, graph: Graph) -> None:
        self._unread: dict[Kind, dict[Value, None]] = {}
        self._by_sample: dict[tuple[Kind, bytes], list[Value]] = {}
        self._kinds: set[Kind] = set()
        for node in graph.walk():
            if isinstance(node, Gather) and node.x.data and node.x.rank == 2:
                kind = node.x.dtype, node.x.data.shape
                self._unread.setdefault(kind, {})[node.x] = None
                self._kinds.add(kind)

    def find(self, matrix: Value) -> Value | None:
        """The table of which `matrix` is a transposed copy."""
        data = matrix.data
        if data is None or data.size < MIN_TIED:
            return None
        kind = data.dtype, data.shape[::-1]
        if kind not in self._kinds:
            return None
        for table in self._unread.pop(kind, ()):
            rows = _contents(table)
            if rows[-1].any():  # a table of zeros proves nothing
                self._by_sample.setdefault((kind, _sample(rows)), []).append(table)
        rows = data.read().T
        alike = self._by_sample.get((kind, _sample(rows)), ())
        return next((t for t in alike if np.array_equal(_contents(t), rows)), None)


def tied_head(
    lookup: PackedEmbedding, readers: Mapping[Value, Sequence[Node | None]]
) -> PackedLinear | None:
    """The product with the very matrix whose rows `lookup` reads."""
    source = lookup.codes.source
    for node in readers.get(source, ()) if source else ():
        if isinstance(node, PackedLinear) and _matrix(node) == _matrix(lookup):
            return node
    return None


def _matrix(node: PackedMatrix) -> list[object]:
    parts = (node.codes, node.scale, node.zero_point)
    made = [p and (p.source, list(map(str, p.data.steps))) for p in parts]
    return [node.bits, node.block_size, *made]


def _contents(table: Value) -> Array:
    assert table.data is not None
    return table.data.read()


def _sample(rows: Array) -> bytes:
    """A few rows, which tell most tables apart."""
    return rows[[0, len(rows) // 2, -1]].tobytes()
