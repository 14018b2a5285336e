"""Names for the generated classes and functions."""

from __future__ import annotations

import builtins
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from string import digits

from onnx_import.codegen.naming.hints import singular
from onnx_import.codegen.naming.roles import Step, step_of
from onnx_import.codegen.python.annotations import TENSOR
from onnx_import.codegen.python.expr import Attribute
from onnx_import.codegen.python.namespace import (
    Namespace,
    identifier,
    pascal_case,
    snake_case,
)
from onnx_import.codegen.python.statements import Function, walk
from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import Module

MAX_LENGTH = 40
MAX_RIVALS = 8

Sample = tuple[Module, list[Function]]  # an instance of a class, and its methods

_SPELLED_OUT = {
    **{"H": "Block", "Model": "Backbone", "Attn": "Attention"},
    **{"Mlp": "MLP", "Ffn": "FFN", "Se": "SqueezeExcite"},
}
_VAGUE = ("Layer", "Block", "Feature", "Module")
_STEPS = {
    **{"conv": "Conv", "batch_norm": "BN", "group_norm": "GN", "relu": "ReLU"},
    **{"relu6": "ReLU6", "silu": "SiLU", "gelu": "GELU", "hardswish": "Hardswish"},
    **{"bn": "BN", "activation": "Act"},
}
_FEATURES = {
    **{Step.RESIZE: "Upsampling", Step.POOL: "Pooling", Step.PAD: "Padding"},
    **{Step.ACTIVATION: "Activation", Step.CONCAT: "Concat", Step.SUM: "Sum"},
}
_COUNTS = dict(enumerate(("Two", "Three", "Four", "Five"), 2))


class GlobalNames:
    def __init__(self, reserved: Iterable[str]) -> None:
        self.namespace = Namespace([*reserved, *dir(builtins), "self", "cls"])
        self._rivals: dict[str, list[Sample]] = {}  # by the name that they wished for

    def for_function(self, hint: str) -> str:
        return self.namespace.claim(identifier(snake_case(hint), "function"))

    def for_class(self, instances: Sequence[Module], methods: list[Function]) -> str:
        """The original's name, else one after the attribute or the contents."""
        fullest = max(instances, key=lambda module: len(module.children))
        first, *others = _wishes(instances, _contents(fullest, methods))
        names = [first]
        if rivals := self._rivals.setdefault(first, []):
            names += _distinguished(first, (fullest, methods), rivals[-MAX_RIVALS:])
        rivals.append((fullest, methods))
        free = (name for name in names + others if name not in self.namespace.taken)
        return self.namespace.claim(next(free, first))


def _wishes(instances: Sequence[Module], by_contents: str) -> list[str]:
    if (hint := instances[0].class_hint) not in ("", "Sequential", "ModuleList"):
        return [identifier(hint[:1].upper() + hint[1:], "Block")]
    ranked = [
        options for options, _ in Counter(map(_candidates, instances)).most_common()
    ]
    names = [options[0] for options in ranked] + list(ranked[0][1:])
    if names[0] in _VAGUE or len(names[0]) < 3 or len(set(names[: len(ranked)])) > 1:
        role = Counter(module.role for module in instances).most_common(1)[0][0]
        # An nn.Sequential inside a block has the block's weights, but is only its body.
        is_body = instances[0].length and not instances[0].path[-1].isdigit()
        names = [by_contents, f"{role}Body" if role and is_body else role, *names]
    return [identifier(name, "Block") for name in names if name]


def _distinguished(name: str, own: Sample, rivals: list[Sample]) -> list[str]:
    """Names that say how a class differs from the others that would be called `name`."""
    ours, theirs = list(_features(*own)), [list(_features(*rival)) for rival in rivals]
    names = [f"{name}With{x}" for x in ours if not any(x in each for each in theirs)]
    names += [f"{name}Without{x}" for x in theirs[0] if x not in ours]
    for side in ("encoder", "decoder"):
        if side in own[0].path and not any(side in rival[0].path for rival in rivals):
            names.insert(0, side.title() + name.removeprefix("Transformer"))
    count = _stream_count(own)
    if count in _COUNTS and count not in map(_stream_count, rivals):
        names.insert(0, f"{_COUNTS[count]}Way{name}")
    return [each for each in names if len(each) <= MAX_LENGTH and each.isascii()]


def _stream_count(sample: Sample) -> int:
    """How many tensors it takes, if it gives as many."""
    forward = sample[1][-1]
    count = sum(var.annotation == TENSOR for var in forward.parameters)
    return count if count == len(forward.returns.arguments) else 0


def _features(module: Module, methods: list[Function]) -> Iterator[str]:
    """The attributes, the classes of the children, and the telling steps."""
    # What we call a bare tensor is a guess, and no ground for the name of a class.
    words = [
        pascal_case(name.rstrip(digits))
        for name, child in module.children.items()
        if isinstance(child, Module) or child.is_layer or child.original_name
    ]
    words += _inner_classes(module)
    for word in (_SPELLED_OUT.get(word, word) for word in words):
        if (
            word.isalpha()
            and "With" not in word
            and word not in (*_VAGUE, "Stage", "Branches")
        ):
            yield word
    steps = {step_of(statement.node) for statement in walk(methods[-1].body)}
    yield from (word for step, word in _FEATURES.items() if step in steps)


def _inner_classes(module: Module) -> list[str]:
    """The nearest first."""
    inside = [module]
    for current in inside:
        inside += [c for c in current.children.values() if isinstance(c, Module)]
    return list(dict.fromkeys(each.class_name.rstrip(digits) for each in inside[1:]))


def _contents(module: Module, methods: list[Function]) -> str:
    """A name such as ConvReLU, for a module that is no more than that."""
    children = list(module.children.values())
    if module.length and len(methods) == 1:  # a Sequential, whose steps are all layers
        layers = [c.init.render({}) if isinstance(c, Member) else "?" for c in children]
        name = "".join(re.sub(r"^nn\.|(\dd)?\(.*", "", layer) for layer in layers)
        name = name.replace("BatchNorm", "BN")
        return name if name.isidentifier() and len(name) <= 16 else ""
    values = [s.value for s in methods[-1].body if s.value is not None]
    kinds = [child.hint if isinstance(child, Member) else "" for child in children]
    calls = [p.label for v in values for p in v.walk() if isinstance(p, Attribute)]
    is_unit = kinds[:1] == ["conv"] and kinds.count("conv") == 1 and len(values) <= 4
    if not (is_unit and all(kind in _STEPS for kind in kinds)):
        return ""
    steps = [_STEPS[step] for step in [*kinds, *calls[len(kinds) :]] if step in _STEPS]
    return "".join(steps) if steps[1:] else "ConvLayer"


def _candidates(module: Module) -> tuple[str, ...]:
    words = []
    for name, following in zip(module.path, (*module.path[1:], "")):
        if not name.isdigit():
            parts = re.sub(r"(?<=[a-z]{3})_?\d+$", "", name).split("_")
            if following.isdigit():
                parts[-1] = "block" if name == "model" else singular(parts[-1])
                parts[-1] = parts[-1].rstrip(digits)
            words.append(
                "".join(_SPELLED_OUT.get(p, p) for p in map(pascal_case, parts))
            )
        elif following.isdigit():
            # What a list of lists holds: stages of blocks, or blocks of layers.
            words.append("Block")
    own = words[-1] if words else "Block"
    parent = words[-2] if len(words) > 1 else ""
    if own == "Self":
        return (own + parent,)
    if own in _VAGUE and module.length and module.path[-1].isdigit():
        return ("Stage",)
    if own == "Feature":
        return ("Block",)
    return (own,) if parent in ("", own) else (own, parent + own)
