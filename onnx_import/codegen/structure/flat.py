"""One class with one forward(): the form that is always right."""

from __future__ import annotations

from onnx_import.codegen.members import Member
from onnx_import.codegen.python.namespace import Namespace, identifier
from onnx_import.codegen.structure.tree import MODULE_ATTRIBUTES, Module


def flat_module(members: list[Member]) -> Module:
    names = Namespace(MODULE_ATTRIBUTES)
    module = Module()
    for member in members:
        scope = (
            "_".join(frame.name for frame in member.scope) if member.is_layer else ""
        )
        name = identifier(member.original_name or scope or member.hint, "layer")
        module.children[names.claim(name.lstrip("_"))] = member
    return module
