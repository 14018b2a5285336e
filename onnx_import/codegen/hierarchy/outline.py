"""The module tree as indented text."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator

from onnx_import.codegen.state.members import Member
from onnx_import.codegen.state.tree import Module


def outline(root: Module) -> str:
    return "\n".join([root.class_name, *_lines(root)])


def _lines(module: Module) -> Iterator[str]:
    """Numbered children that look the same are shown once."""

    def look(name: str) -> tuple[str, list[str]]:
        return "" if name.isdigit() else name, _describe(module.children[name])

    for (_, (head, *rest)), group in itertools.groupby(module.children, look):
        first, *others = group
        yield f"  {first}-{others[-1]}: {head}" if others else f"  {first}: {head}"
        yield from (f"  {line}" for line in rest)


def _describe(child: Module | Member) -> list[str]:
    if isinstance(child, Module):
        container = "Sequential" if child.routines else "ModuleList"
        return [child.class_name or container, *_lines(child)]
    if child.is_layer:
        return [child.init.render({}).removeprefix("nn.")]
    kind = child.init.parts[0].label if child.weights else "attribute"
    return [
        " ".join([kind, *(str(list(w.data.shape)) for w in child.weights.values())])
    ]


def class_counts(module: Module) -> Counter[str]:
    """How many instances of each generated class lie inside."""
    counts = Counter[str]()
    for child in module.children.values():
        if isinstance(child, Module):
            counts.update(filter(None, [child.class_name]))
            counts.update(class_counts(child))
    return counts
