"""What a file from PyTorch tells about the checkpoint that it was exported from."""

from __future__ import annotations

from collections.abc import Iterable

import numpy

from onnx_import.ir.graph import MainGraph, Role, Value
from onnx_import.ir.nodes.slicing import Gather
from onnx_import.ir.provenance import is_checkpoint_key

MIN_TIED = 64  # elements; smaller matrices may be equal by chance


class Checkpoint:
    def __init__(self, graph: MainGraph) -> None:
        self._from_pytorch = graph.producer == "pytorch"
        self._tables = [
            node.x
            for node in graph.walk()
            if isinstance(node, Gather) and node.x.data and node.x.rank == 2
        ]

    def key(self, value: Value | None) -> str:
        """The last part of a weight's key, if the file has it just as it was stored."""
        if value is None or value.data is None or value.data.transforms:
            return ""
        is_kept = self._from_pytorch and is_checkpoint_key(value.name)
        return value.name.rpartition(".")[2] if is_kept else ""

    def fits(self, weights: Iterable[tuple[str, Value | None]]) -> bool:
        """Whether a layer's `weight` and `bias` would not rename a `gamma` or `beta`."""
        return all(
            self.key(value) in ("", key) or not value.dtype.is_trainable
            for key, value in weights
            if value and key in ("weight", "bias")
        )

    def tied_table(self, matrix: Value) -> Value | None:
        """The embedding table of which the exporter stored `matrix` as a transposed copy."""
        data = matrix.data
        if data is None or data.size < MIN_TIED or is_checkpoint_key(matrix.name):
            return None
        for table in self._tables:
            assert table.data is not None
            if (table.dtype, table.data.shape[::-1]) == (data.dtype, data.shape):
                rows, columns = table.data.read(), data.read()
                # One row settles most cases, and a constant matrix proves nothing.
                if numpy.array_equal(rows[-1], columns[:, -1]) and rows[-1].any():
                    if numpy.array_equal(rows, columns.T):
                        return table
        return None

    def packed_projection(self, weight: Value, bias: Value | None) -> Value | None:
        """nn.MultiheadAttention's `in_proj_weight`, which exporters transpose and rename."""
        if not (bias and weight.data and self.key(bias).endswith("_bias")) or self.key(
            weight
        ):
            return None
        name = bias.name.removesuffix("bias") + "weight"
        return Value.of(weight.data.transpose(), name, Role.PARAMETER)
