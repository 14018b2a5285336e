"""The generated file's docstring: where it came from, and its inputs and outputs."""

from __future__ import annotations

import re
from collections.abc import Collection

from onnx_import.ir.core.graph import MainGraph
from onnx_import.ir.core.sizes import Size
from onnx_import.ir.core.types import TensorType, Type


def module_docstring(
    graph: MainGraph, file_name: str, per_layer: Collection[str]
) -> str:
    """Of the names in `per_layer`, those that differ only in a number share a line."""
    facts = [graph.producer[:20], f"opset {graph.opset}" if graph.opset else ""]
    about = f" ({', '.join(filter(None, facts))})" if any(facts) else ""
    outputs = [
        (name, _documented(value.type, declared))
        for name, value, declared in zip(
            graph.output_names, graph.outputs, graph.declared_outputs
        )
    ]
    lines = [f"PyTorch version of {file_name or 'an ONNX model'}{about}."]
    for title, entries in (
        ("Inputs", [(value.name, value.type) for value in graph.inputs]),
        ("Outputs", outputs),
    ):
        listed = [
            f"    {_starred(name) if name in per_layer else name}: {type}"
            for name, type in entries
        ]
        if listed:
            lines += [
                "",
                f"{title}:",
                *(dict.fromkeys(listed) if per_layer else listed),
            ]
    # Text from the model must not end the string, start an escape or break the line.
    return "\n".join(re.sub(r'[^ -~]|["\\]', "?", line).rstrip() for line in lines)


def _starred(name: str) -> str:
    return re.sub(r"\d+", "*", name)


def _documented(inferred: Type, declared: Type | None) -> Type:
    """The inferred type, with the file's names for the sizes that are not fixed."""
    if not (isinstance(inferred, TensorType) and isinstance(declared, TensorType)):
        return inferred
    if inferred.shape is None or len(declared.shape or ()) != len(inferred.shape):
        return inferred
    shape = (
        named
        if isinstance(dim, Size) and isinstance(named, Size) and str(named) != "?"
        else dim
        for dim, named in zip(inferred.shape, declared.shape or ())
    )
    return TensorType(inferred.dtype, tuple(shape))
