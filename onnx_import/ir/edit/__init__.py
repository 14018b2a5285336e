"""Edits to a model's interface, made on protobuf so that onnxruntime can run them too."""

from onnx_import.ir.edit.model import edit_model, with_any_batch

__all__ = ["edit_model", "with_any_batch"]
