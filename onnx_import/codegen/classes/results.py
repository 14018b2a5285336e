"""The NamedTuple in which a model with several outputs returns them."""

from __future__ import annotations

from collections.abc import Collection

from onnx_import.codegen.classes.definitions import Class
from onnx_import.codegen.dtypes import annotation
from onnx_import.codegen.naming.hints import is_telling
from onnx_import.codegen.python import helpers
from onnx_import.codegen.python.annotations import Annotation
from onnx_import.codegen.python.expr import Name, Var
from onnx_import.codegen.python.namespace import Namespace, identifier
from onnx_import.codegen.python.statements import Function
from onnx_import.ir.core.graph import MainGraph

MAX_FIELDS = 16


def named_results(
    forward: Function, graph: MainGraph, class_name: str, taken: Collection[str]
) -> Class | None:
    """Let `forward` return the new class, if the file has names for its fields."""
    names, last = graph.output_names, forward.body[-1]
    if not (1 < len(names) <= MAX_FIELDS and any(map(is_telling, names))):
        return None
    assert last.value is not None
    name = Namespace(taken).claim(f"{class_name}Output")
    # A field would hide a tuple's method, and an annotation that follows it.
    fields = Namespace([*dir(tuple), "Tensor", "np", "list", "dict", "str", "int"])
    hints = (identifier(identifier(each).lstrip("_"), "output") for each in names)
    variables = [
        Var(
            fields.claim(f"{hint}_" if hint in fields.taken else hint),
            annotation(value.type),
        )
        for hint, value in zip(hints, graph.outputs)
    ]
    last.value = helpers.use("exportable")(Name(name)(*last.value.parts))
    forward.returns = Annotation(name)
    return Class(name, Name("NamedTuple"), [], fields=variables)
