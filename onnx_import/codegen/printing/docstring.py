"""The generated file's docstring: where it came from, and its inputs and outputs."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Sequence

from onnx_import.codegen.translation import Part, method_of
from onnx_import.ir.core.sizes import Size
from onnx_import.ir.core.types import TensorType, Type


def module_docstring(parts: Sequence[Part], per_layer: Collection[str]) -> str:
    """Of the names in `per_layer`, those that differ only in a number share a line."""
    graph = parts[0].graph
    facts = [graph.producer[:20], f"opset {graph.opset}" if graph.opset else ""]
    about = f" ({', '.join(filter(None, facts))})" if any(facts) else ""
    subject = f"{len(parts)} files" if parts[1:] else parts[0].file_name
    lines = [f"PyTorch version of {subject or 'an ONNX model'}{about}."]
    for title, listed in _sections(parts, per_layer):
        if listed:
            lines += ["", title, *(f"    {line}" for line in listed)]
    # Text from the model must not end the string, start an escape or break the line.
    return "\n".join(re.sub(r'[^ -~]|["\\]', "?", line).rstrip() for line in lines)


def _sections(
    parts: Sequence[Part], per_layer: Collection[str]
) -> list[tuple[str, list[str]]]:
    """Several files mostly take and give the same tensors, so those are listed once."""
    sides = [[_listed(side, per_layer) for side in _sides(part)] for part in parts]
    if not parts[1:]:
        inputs, outputs = ([f"{n}: {type}" for n, type in side] for side in sides[0])
        return [("Inputs:", inputs), ("Outputs:", outputs)]
    methods, tensors = [], dict[str, str]()
    for part, both in zip(parts, sides):
        taken, given = (", ".join(name for name, _ in side) for side in both)
        methods.append(f"{method_of(part.name)}({taken}) -> {given}")
        for name, type in itertools.chain(*both):
            if tensors.setdefault(name, type) != type:
                tensors[f"{name} of {method_of(part.name)}"] = type
    listed = [f"{name}: {type}" for name, type in tensors.items()]
    return [("Methods:", methods), ("Tensors:", listed)]


def _sides(part: Part) -> list[list[tuple[str, Type]]]:
    graph = part.graph
    inputs = [(value.name, value.type) for value in graph.inputs]
    outputs = [
        (name, _documented(value.type, declared))
        for name, value, declared in zip(
            graph.output_names, graph.outputs, graph.declared_outputs
        )
    ]
    return [inputs, outputs]


def _listed(
    entries: list[tuple[str, Type]], per_layer: Collection[str]
) -> list[tuple[str, str]]:
    """`past.*.{key,value}` stands for all such states, if they have one type."""
    endings: dict[tuple[str, str, int | None], dict[str, None]] = {}
    for index, (name, type) in enumerate(entries):
        if name in per_layer:
            *parts, ending = re.sub(r"\d+", "*", name).split(".")
            stem = "".join(f"{part}." for part in parts)
            endings.setdefault((stem, str(type), None), {})[ending] = None
        else:
            endings[name, str(type), index] = {}
    return [
        (stem + (f"{{{','.join(ends)}}}" if len(ends) > 1 else "".join(ends)), type)
        for (stem, type, _), ends in endings.items()
    ]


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
