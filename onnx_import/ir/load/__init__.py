"""Reading a model: from a file as users bring it to a checked, sorted protobuf."""

from onnx_import.ir.load.model_file import ModelFile, load_model

__all__ = ["ModelFile", "load_model"]
