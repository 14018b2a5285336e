"""Weights that serve both as a table of rows and as the matrix of a product."""

from __future__ import annotations

import numpy as np

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Value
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


def tied_heads(graph: Graph) -> dict[PackedEmbedding, PackedLinear]:
    """For each packed table, the product with an equal matrix."""
    lookups = [node for node in graph.walk() if isinstance(node, PackedEmbedding)]
    return {
        lookup: head
        for lookup in lookups
        for head in graph.walk()
        if isinstance(head, PackedLinear) and _are_equal(lookup, head)
    }


def _are_equal(first: PackedMatrix, second: PackedMatrix) -> bool:
    if (first.bits, first.block_size) != (second.bits, second.block_size):
        return False
    pairs = [
        (first.scale, second.scale),
        (first.zero_point, second.zero_point),
        (first.codes, second.codes),
    ]
    return all(
        (a.data.dtype, a.data.shape) == (b.data.dtype, b.data.shape)
        and np.array_equal(a.data.read(), b.data.read())
        if a and b
        else a is b
        for a, b in pairs
    )


def _contents(table: Value) -> Array:
    assert table.data is not None
    return table.data.read()


def _sample(rows: Array) -> bytes:
    """A few rows, which tell most tables apart."""
    return rows[[0, len(rows) // 2, -1]].tobytes()
