"""The edits, in the order in which they apply."""

from __future__ import annotations

import dataclasses
import logging
from collections.abc import Mapping, Sequence

from onnx import ModelProto

from onnx_import.errors import UnsupportedError
from onnx_import.ir.edit.cut import cut_graph
from onnx_import.ir.edit.dimensions import fix_dimensions, set_shapes
from onnx_import.ir.edit.names import rename_interface
from onnx_import.ir.load import ModelFile
from onnx_import.ir.load.protos import declared_size, real_inputs

_log = logging.getLogger(__name__)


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


def with_any_batch(file: ModelFile) -> ModelFile | None:
    """A copy whose inputs take any size where they begin with 1, if that is provably right."""
    shapes: dict[str, list[int | str]] = {}
    for name, info in real_inputs(file.proto.graph).items():
        sizes = [declared_size(dim) for dim in info.type.tensor_type.shape.dim]
        if len(sizes) > 1 and sizes[0] == 1:
            shapes[name] = [
                "batch",
                *("" if size is None else size for size in sizes[1:]),
            ]
    try:
        return edit_model(file, shapes=shapes)
    except UnsupportedError as refusal:
        _log.debug("the batch stays 1: %s", refusal)
        return None
