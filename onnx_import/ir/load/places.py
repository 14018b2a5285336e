"""Name each node, tensor and attribute of a file by its path through the protobuf.

Loading sorts the nodes, and edits copy and drop them. So each part carries its first path
along, in place of its doc_string, which nothing else reads.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from onnx import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
)

Part: TypeAlias = NodeProto | TensorProto | AttributeProto
_MARK = "onnx_import:"


def parts(model: ModelProto) -> Iterator[tuple[str, Part]]:
    """Every node, and all that can hold a weight, with its path.

    Merged models repeat initializers and functions. A repeat has the path of the first.
    """
    yield from body_parts(model.graph, "graph")
    firsts: dict[tuple[str, str, str], int] = {}
    for index, function in enumerate(model.functions):
        index = firsts.setdefault(
            (function.domain, function.name, function.overload), index
        )
        yield from body_parts(function, f"functions[{index}]")


def body_parts(
    body: GraphProto | FunctionProto, path: str
) -> Iterator[tuple[str, Part]]:
    if isinstance(body, FunctionProto):
        yield from _attribute_parts(body.attribute_proto, f"{path}.attribute_proto")
    else:
        firsts: dict[str, int] = {}
        for index, tensor in enumerate(body.initializer):
            index = firsts.setdefault(tensor.name, index)
            yield f"{path}.initializer[{index}]", tensor
        for index, sparse in enumerate(body.sparse_initializer):
            yield f"{path}.sparse_initializer[{index}]", sparse.values
    for index, node in enumerate(body.node):
        yield (own := f"{path}.node[{index}]"), node
        yield from _attribute_parts(node.attribute, f"{own}.attribute")


def _attribute_parts(
    attributes: Iterable[AttributeProto], path: str
) -> Iterator[tuple[str, Part]]:
    for index, attribute in enumerate(attributes):
        if attribute.floats or attribute.HasField("f"):
            yield f"{path}[{index}]", attribute
        elif attribute.HasField("t"):
            yield f"{path}[{index}].t", attribute.t
        elif attribute.HasField("sparse_tensor"):
            yield f"{path}[{index}].sparse_tensor", attribute.sparse_tensor.values
        elif attribute.HasField("g"):
            yield from body_parts(attribute.g, f"{path}[{index}].g")


def mark_places(model: ModelProto) -> None:
    for path, part in parts(model):
        part.doc_string = _MARK + path


def place_of(part: Part) -> str:
    """The path that `part` had in the file, or "" if it was made later."""
    text = part.doc_string
    return text.removeprefix(_MARK) if text[: len(_MARK)] == _MARK else ""


def at(model: ModelProto, path: str) -> Any:
    found: Any = model
    for field, index in re.findall(r"(\w+)(?:\[(\d+)\])?", path):
        found = getattr(found, field)
        found = found[int(index)] if index else found
    return found
