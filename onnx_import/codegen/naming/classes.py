"""Names for the generated classes and functions."""

from __future__ import annotations

import builtins
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from string import digits

from onnx_import.codegen.naming.hints import singular
from onnx_import.codegen.naming.roles import is_residual_sum
from onnx_import.codegen.python.expr import Attribute
from onnx_import.codegen.python.namespace import (
    Namespace,
    identifier,
    pascal_case,
    snake_case,
)
from onnx_import.codegen.python.statements import Function
from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import Module

_SPELLED_OUT = {
    "H": "Block",
    "Model": "Backbone",
    "Mlp": "MLP",
    "Ffn": "FFN",
    "Attn": "Attention",
}
_VAGUE = ("Layer", "Block", "Feature", "Module")
_STEPS = {
    **{"conv": "Conv", "batch_norm": "BN", "group_norm": "GN", "relu": "ReLU"},
    **{"relu6": "ReLU6", "silu": "SiLU", "gelu": "GELU", "hardswish": "Hardswish"},
}


class GlobalNames:
    def __init__(self, reserved: Iterable[str]) -> None:
        self.namespace = Namespace([*reserved, *dir(builtins), "self", "cls"])

    def for_function(self, hint: str) -> str:
        return self.namespace.claim(identifier(snake_case(hint), "function"))

    def for_class(self, instances: Sequence[Module], methods: list[Function]) -> str:
        """The original's name, else one after the attribute or the contents."""
        ranked = [
            options for options, _ in Counter(map(_candidates, instances)).most_common()
        ]
        names = [options[0] for options in ranked] + list(ranked[0][1:])
        is_mixed = len(set(names[: len(ranked)])) > 1 and not instances[0].class_hint
        by_contents = _contents(instances[0], methods)
        if names[0] in _VAGUE or (is_mixed and by_contents[0]):
            names = [*by_contents[:1], names[0], *by_contents[1:], *names[1:]]
        names = [identifier(name, "Block") for name in names if name]
        free = (name for name in names if name not in self.namespace.taken)
        return self.namespace.claim(next(free, names[0]))


def _contents(module: Module, methods: list[Function]) -> list[str]:
    """A name that beats a vague one, such as ConvReLU, and one that only follows it."""
    values = [s.value for s in methods[-1].body if s.value is not None]
    if module.length and len(methods) == 1:  # a Sequential, whose steps are all layers
        layers = [part.parts[0].label for part in values[0].parts[1:] if part.parts]
        short = [re.sub(r"\dd$|Identity", "", str(name)) for name in layers]
        name = "".join(short).replace("BatchNorm", "BN")
        return [name if name.isidentifier() and len(name) <= 16 else ""]
    kinds = [c.hint if isinstance(c, Member) else "" for c in module.children.values()]
    calls = [p.label for v in values for p in v.walk() if isinstance(p, Attribute)]
    if (
        kinds[:1] == ["conv"]
        and kinds.count("conv") == 1
        and all(k in _STEPS for k in kinds)
        and len(values) <= 4
    ):
        steps = [
            _STEPS[step] for step in [*kinds, *calls[len(kinds) :]] if step in _STEPS
        ]
        return ["".join(steps) if steps[1:] else "ConvLayer"]
    sums = list(filter(is_residual_sum, methods[-1].body))
    has_identity = any(set(s.read()) & set(methods[-1].parameters) for s in sums)
    return ["", "ResidualBlock" if has_identity else "ProjectionBlock" if sums else ""]


def _candidates(module: Module) -> tuple[str, ...]:
    if module.class_hint and module.class_hint not in ("Sequential", "ModuleList"):
        return (module.class_hint[:1].upper() + module.class_hint[1:],)
    words = []
    for name, following in zip(module.path, (*module.path[1:], "")):
        if not name.isdigit():
            parts = (singular(name) if following.isdigit() else name).split("_")
            parts[-1] = parts[-1].rstrip(digits) if following.isdigit() else parts[-1]
            words.append(
                "".join(_SPELLED_OUT.get(p, p) for p in map(pascal_case, parts))
            )
    own = words[-1] if words else "Block"
    parent = words[-2] if len(words) > 1 else ""
    if own == "Self":
        return (own + parent,)
    names = [own]
    if parent != own:
        names.append(parent + own)
    if own != "Block":
        names.append(f"{own}Block")
    return tuple(names)
