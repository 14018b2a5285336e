"""The function bodies by which ONNX defines some of its operators."""

from __future__ import annotations

import copy

import onnx

from onnx_import.errors import UnsupportedError
from onnx_import.ir.reader.infer import standalone_node, write_type
from onnx_import.ir.reader.raw import RawNode


def schema_function(
    raw: RawNode,
) -> tuple[onnx.FunctionProto, dict[str, onnx.AttributeProto]]:
    """The body for this node, and the attributes to call it with."""
    schema = raw.schema
    assert schema is not None
    attributes = {}
    for name, entry in schema.attributes.items():
        if entry.default_value.type:
            attributes[name] = copy.copy(entry.default_value)
            attributes[name].name = name
    attributes |= raw.attributes
    if schema.has_function:  # type: ignore[attr-defined]
        return schema.function_body, attributes  # type: ignore[attr-defined]
    wanted = [bool(name) for name in raw.output_names]
    node = standalone_node(schema, raw.inputs, attributes.values(), wanted)
    types = [write_type(v.type) if v else onnx.TypeProto() for v in raw.inputs]
    body = schema.get_context_dependent_function(  # type: ignore[attr-defined]
        node.SerializeToString(), [type.SerializeToString() for type in types]
    )
    if not body:
        raise UnsupportedError("ONNX has no function body for these inputs")
    return onnx.FunctionProto.FromString(body), attributes
