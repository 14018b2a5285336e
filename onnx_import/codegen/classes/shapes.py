"""The docstring of a class: the shapes that go in and come out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from onnx_import.codegen.classes.parameters import Parameter
from onnx_import.codegen.naming.hints import symbol_hint
from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.python.lines import LINE_LENGTH
from onnx_import.codegen.state.tree import Module
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.sizes import Dim, Size, Symbol

MAX_LENGTH = LINE_LENGTH - len('    """"""')

Values = Mapping[Any, list[Value]]  # what each variable holds
Column = Sequence[Value]  # one input or result, in every instance
Names = Mapping[tuple[object, ...], str]  # of the sizes that a parameter gives


def describe_modules(
    modules: Sequence[Module], parameters: list[Parameter], values: Values
) -> str:
    calls = [module.routines[0] for module in modules if module.routines]
    hints = {parameter.var: parameter.var.hint for parameter in parameters}
    names = {
        tuple(each.values): (each.formula or each.var).render(hints)
        for parameter in parameters
        for each in [*parameter.derived, parameter]
        if all(type(value) is int for value in each.values)
    }

    def columns(sides: list[Sequence[Expr]]) -> list[Column]:
        known = (same for same in zip(*sides) if all(var in values for var in same))
        return [[values[var][0] for var in same] for same in known]

    inputs = columns([call.parameters for call in calls])
    return describe_shapes(inputs, columns([call.results for call in calls]), names)


def describe_shapes(inputs: list[Column], outputs: list[Column], names: Names) -> str:
    """A size is a number, the name of a parameter or dimension, or `*` if it varies."""
    sides = [[_shape(column, names) for column in side] for side in (inputs, outputs)]
    for count in (3, 2, 1):
        listed = (side[:count] + (["..."] if side[count:] else []) for side in sides)
        text = " -> ".join(", ".join(side) or "..." for side in listed)
        if len(text) <= MAX_LENGTH and any(sides):
            return text
    return describe_shapes(inputs, outputs, {}) if names else ""


def _shape(tensors: Column, names: Names) -> str:
    shapes = [tensor.shape for tensor in tensors if tensor.shape is not None]
    if len(shapes) < len(tensors) or len(set(map(len, shapes))) > 1:
        return "[...]"
    columns = enumerate(zip(*shapes))
    return f"[{', '.join(names.get(dims) or _size(dims, i) for i, dims in columns)}]"


def _size(dims: tuple[Dim, ...], axis: int) -> str:
    texts = {_name(dim, axis) if isinstance(dim, Size) else str(dim) for dim in dims}
    return texts.pop() if len(texts) == 1 else "*"


def _name(size: Size, axis: int) -> str:
    if not isinstance(size.atom, Symbol):
        return "*"
    hint = symbol_hint(size.atom).removesuffix("_size").removesuffix("_length")
    return hint or ("*" if axis else "batch")
