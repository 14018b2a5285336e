"""The edits, in the order in which they apply."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence

from onnx import ModelProto

from onnx_import.ir.edit.cut import cut_graph
from onnx_import.ir.edit.dimensions import fix_dimensions, set_shapes
from onnx_import.ir.edit.names import rename_interface
from onnx_import.ir.load import ModelFile


def edit_model(
    file: ModelFile,
    *,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int | str]] | None = None,
    rename: Mapping[str, str] | None = None,
    inputs: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
) -> ModelFile:
    """An edited copy of `file`. Every option refers to values by their original names."""
    if not (dims or shapes or rename or inputs or outputs):
        return file
    proto = ModelProto()
    proto.CopyFrom(file.proto)
    file = dataclasses.replace(file, proto=proto)
    if dims:
        fix_dimensions(proto.graph, dims)
    if inputs or outputs:
        cut_graph(file, inputs or (), outputs or ())
    if shapes:
        set_shapes(file, shapes)
    if rename:
        rename_interface(proto.graph, rename)
    return file
