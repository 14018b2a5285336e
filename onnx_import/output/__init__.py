"""The two generated files: writing them safely, and importing them."""

from onnx_import.output.folder import output_paths, write_output
from onnx_import.output.source import import_source

__all__ = ["import_source", "output_paths", "write_output"]
