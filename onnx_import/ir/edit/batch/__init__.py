"""Freeing a batch size that an exporter has built into the graph."""

from onnx_import.ir.edit.batch import layout_rules, math_rules  # noqa: F401
from onnx_import.ir.edit.batch.follow import free_batch

__all__ = ["free_batch"]
