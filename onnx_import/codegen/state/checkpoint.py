"""What a file from PyTorch tells about the checkpoint that it was exported from."""

from __future__ import annotations

from collections.abc import Iterable

from onnx_import.ir.analysis.ties import Tables
from onnx_import.ir.core.graph import MainGraph, Reading, Role, Value
from onnx_import.ir.core.weight_names import is_checkpoint_key
from onnx_import.ir.nodes.shared.stored import data_of


class Checkpoint:
    def __init__(self, graph: MainGraph) -> None:
        self._from_pytorch = graph.producer == "pytorch"
        self._tables = Tables(graph)

    def key(self, value: Value | None) -> str:
        """The last part of a weight's key, if the file has it just as it was stored."""
        if value is None or value.data is None or value.data.steps:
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
        table = None if is_checkpoint_key(matrix.name) else self._tables.find(matrix)
        if table is None:
            return None
        return Reading(table, data_of(table).tied_to(data_of(matrix).transpose()))

    def packed_projection(self, weight: Value, bias: Value | None) -> Value | None:
        """nn.MultiheadAttention's `in_proj_weight`, which exporters transpose and rename."""
        if not (bias and weight.data and self.key(bias).endswith("_bias")) or self.key(
            weight
        ):
            return None
        name = bias.name.removesuffix("bias") + "weight"
        return Value.of(weight.data.transpose(), name, Role.PARAMETER)
