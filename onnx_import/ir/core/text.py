"""The graph as text, for people."""

from __future__ import annotations

import textwrap
from typing import Any

from onnx_import.ir.core.graph import Graph, Value


def graph_text(graph: Graph) -> str:
    lines = [f"input {_typed(value)}" for value in graph.inputs]
    for node in graph.nodes:
        fields = node.fields().items()
        arguments = ", ".join(
            f"{name}={_text(field)}"
            for name, field in fields
            if field is not None and not isinstance(field, Graph)
        )
        outputs = ", ".join(map(_typed, node.outputs))
        scope = ".".join(frame.name for frame in node.origin.scope)
        comment = f"  # {scope!r}" if scope else ""
        lines.append(f"{outputs} = {type(node).__name__}({arguments}){comment}")
        for name, field in fields:
            if isinstance(field, Graph):
                lines += [f"  {name}:", textwrap.indent(graph_text(field), "    ")]
    return "\n".join([*lines, f"return {_text(tuple(graph.outputs))}"])


def _typed(value: Value) -> str:
    """With the whole name, which a cut needs."""
    return f"{value.name!r} ({value.type})"


def _text(field: Any) -> str:
    if type(field) is tuple:
        return f"({', '.join(map(_text, field))})"
    if not isinstance(field, Value):
        return textwrap.shorten(repr(field), 80)
    if field.known is not None and field.known.size <= 8:
        return str(field.known.tolist())
    return repr(field.name)
