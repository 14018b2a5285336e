"""What surrounds the nodes: opset imports, declared types and descriptive text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from onnx import FunctionProto, ModelProto, TypeProto, ValueInfoProto

from onnx_import.errors import InvalidModelError
from onnx_import.ir.load.foreign import ANOTHER_COPY
from onnx_import.ir.load.tensors import element_type

DEFAULT_DOMAIN_ALIAS = "ai.onnx"


def require_text(names: Iterable[str | bytes]) -> None:
    """protobuf hands over a string field as bytes when it is not UTF-8."""
    for name in names:
        if isinstance(name, bytes):
            raise InvalidModelError(
                f"The name {name[:80]!r} is not valid UTF-8. The file is corrupt. "
                f"{ANOTHER_COPY}"
            )


def repair_text(message: Any, *fields: str) -> None:
    """Escape bytes that are not UTF-8, in text on which no result depends."""
    for field in fields:
        text = getattr(message, field)
        if isinstance(text, bytes):
            setattr(message, field, text.decode(errors="backslashreplace"))


def repair_description(message: Any, *fields: str) -> None:
    repair_text(message, "doc_string", *fields)
    for entry in message.metadata_props:
        repair_text(entry, "key", "value")


def normalise_opsets(
    owner: ModelProto | FunctionProto, used: Iterable[str], inherited: Mapping[str, int]
) -> dict[str, int]:
    """Leave one import for each domain in use. As in onnxruntime, the last one wins."""
    versions = {
        "" if entry.domain == DEFAULT_DOMAIN_ALIAS else entry.domain: entry.version
        for entry in owner.opset_import
    }
    require_text(versions)
    for domain in sorted(used):
        version = versions.get(domain, inherited.get(domain))
        if version is None and domain and not domain.startswith("ai.onnx."):
            version = 1  # a custom operator is better reported as unsupported
        if version is None or not (0 if domain else 1) <= version < 2**31:
            raise InvalidModelError(
                "The model has no valid opset import for the domain "
                f"{domain or DEFAULT_DOMAIN_ALIAS!r}, so its operators have no "
                "defined meaning. The file may be truncated, so download it again. If "
                "you know the version, load the model with onnx.load and call "
                "model.opset_import.add(domain=..., version=...)."
            )
        versions[domain] = version
    del owner.opset_import[:]
    for domain, version in versions.items():
        owner.opset_import.add(domain=domain, version=version)
    return versions


def normalise_type(value: ValueInfoProto, *, required: bool) -> None:
    """Check a declared type, and turn negative sizes into unknown ones."""
    owner = f"Input {value.name!r}" if required else f"Value {value.name!r}"
    repair_text(value, "doc_string")
    declared: TypeProto = value.type
    while (kind := declared.WhichOneof("value")) in _CONTAINERS:
        if kind == "map_type":
            element_type(declared.map_type.key_type, owner)
        declared = getattr(getattr(declared, kind), _CONTAINERS[kind])
    if kind is None and required:
        raise InvalidModelError(f"{owner} has no type. Declare one in the model.")
    if kind in ("tensor_type", "sparse_tensor_type"):
        tensor = getattr(declared, kind)
        if tensor.elem_type or required:
            element_type(tensor.elem_type, owner)
        for dim in tensor.shape.dim:
            repair_text(dim, "dim_param")
            if dim.dim_value < 0:
                dim.ClearField("dim_value")


_CONTAINERS = {
    "sequence_type": "elem_type",
    "optional_type": "elem_type",
    "map_type": "value_type",
}
