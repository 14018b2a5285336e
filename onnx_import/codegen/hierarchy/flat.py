"""One class with one forward(): the form that is always right."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.context import Context
from onnx_import.codegen.python.namespace import Namespace, identifier
from onnx_import.codegen.state.tree import MODULE_ATTRIBUTES, Module, Routine


def flat(roots: Sequence[Routine], ctx: Context) -> Module:
    names = Namespace(MODULE_ATTRIBUTES)
    module = Module()
    for member in ctx.members.all:
        scope = (
            "_".join(frame.name for frame in member.scope) if member.is_layer else ""
        )
        name = identifier(member.original_name or scope or member.hint, "layer")
        module.children[names.claim(identifier(name.lstrip("_"), "layer"))] = member
    for root in roots:
        root.module = module
        module.routines.append(root)
    return module
