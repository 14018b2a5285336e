"""Letting a Reshape read from its input the sizes of the axes that it leaves as they are."""

from __future__ import annotations

import math
from collections.abc import Mapping

from onnx_import.ir.core.graph import Value
from onnx_import.ir.edit.additions import Additions
from onnx_import.ir.edit.bodies import Bodies, fresh_names
from onnx_import.ir.edit.values import Values
from onnx_import.ir.load import ModelFile
from onnx_import.ir.load.structure import normalise


def follow_kept_axes(file: ModelFile) -> None:
    """The model's results stay the same, and where a size stays fixed so does its code."""
    found, fresh = Values(file), fresh_names(file.proto)
    for body in list(Bodies(file.proto).walk(file.proto.graph)):
        if (values := found.of(body)) is None:
            continue
        for node in list(body.node):
            if (node.domain, node.op_type, len(node.input)) == ("", "Reshape", 2):
                _rewrite(Additions(body, node, fresh), values)
    normalise(file.proto)


def _rewrite(step: Additions, values: Mapping[str, Value]) -> None:
    x, target = step.node.input
    if not any(step.node.output) or values[x].data:
        return
    old, new, asked = (
        values[x].shape,
        values[step.node.output[0]].shape,
        values[target].dims,
    )
    if old is None or new is None or asked is None:
        return
    # An axis is kept if it has the same size, after as many elements.
    places = {(math.prod(old[:axis]), size): axis for axis, size in enumerate(old)}
    sources = [
        places.get((math.prod(new[:axis]), size))
        if isinstance(size, int) and size > 1
        else None
        for axis, size in enumerate(asked)
    ]
    if all(source is None for source in sources):
        return
    entries: list[int | str] = []
    for axis, source in enumerate(sources):
        if source is not None:
            entries.append(step.size_of(x, source))
        else:
            entries.append(step.entry(target, axis))
    step.node.input[1] = step.vector(entries)
