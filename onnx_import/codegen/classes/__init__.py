"""From module instances to classes: those that are alike share one."""

from onnx_import.codegen.classes.fold import fold

__all__ = ["fold"]
