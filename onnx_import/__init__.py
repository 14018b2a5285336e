"""Convert ONNX models to readable, standalone PyTorch source."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from onnx_import.errors import OnnxImportError

if TYPE_CHECKING:
    from onnx_import import ops
    from onnx_import.convert import generate, load
    from onnx_import.ops._tracing import trace
    from onnx_import.roundtrip.migrate import migrate
    from onnx_import.roundtrip.update import update

__all__ = ["OnnxImportError", "generate", "load", "migrate", "ops", "trace", "update"]

# Imported on first use, so that `--help` and a build with nothing to do start quickly.
_HOMES = {
    "generate": "convert",
    "load": "convert",
    "migrate": "roundtrip.migrate",
    "trace": "ops._tracing",
    "update": "roundtrip.update",
}


def __getattr__(name: str) -> Any:
    if name == "ops":
        return importlib.import_module(f"{__name__}.ops")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
