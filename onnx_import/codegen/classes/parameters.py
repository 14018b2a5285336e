"""Turn the literals in which like instances differ into named parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from onnx_import.codegen.classes.literals import replace_literals
from onnx_import.codegen.naming.arguments import (
    function_literal_names,
    is_width_name,
    parameter_name,
)
from onnx_import.codegen.naming.variables import ALWAYS_RESERVED
from onnx_import.codegen.python.annotations import INT, Annotation, tuple_of, union
from onnx_import.codegen.python.expr import (
    Attribute,
    Call,
    Expr,
    Literal,
    Name,
    Positional,
    Var,
    literal_text,
)
from onnx_import.codegen.python.namespace import Namespace, identifier
from onnx_import.codegen.python.statements import Assign, Function, walk
from onnx_import.codegen.python.symbols import SELF

Columns = list[tuple[Literal, ...]]


@dataclass(eq=False)
class Parameter:
    """All the literals that vary alike from instance to instance."""

    values: list[object]  # one for each instance
    hints: list[str] = field(default_factory=list)  # one for each use
    default: str | None = None  # as source text
    var: Var = field(default_factory=Var)
    key: str = ""

    def argument(self, instance: int) -> Expr:
        value = self.values[instance]
        return Literal(value, is_default=literal_text(value) == self.default)


def parametrize(
    functions: list[Function],
    columns: Columns,
    attributes: list[str],
) -> list[Parameter]:
    """Give the first function a parameter for what varies in `columns`.

    A column holds one literal of the code, from every instance. The other methods of a
    class get the values through attributes, which avoid the names in `attributes`.
    """
    keys = [repr([literal.label for literal in column]) for column in columns]
    found: dict[str, Parameter] = {}
    for key, column in zip(keys, columns):
        if len({repr(literal.label) for literal in column}) > 1:
            found.setdefault(key, Parameter([literal.label for literal in column]))
    if not found:
        return []
    hints = [function_literal_names(function) for function in functions]
    for key, column, hint in zip(keys, columns, (h for some in hints for h in some)):
        if parameter := found.get(key):
            parameter.hints.append(hint)
            if usual := [literal for literal in column if literal.is_default]:
                parameter.default = literal_text(usual[0].label)
    head = functions[0]
    parameters = _declare(head, list(found.values()))

    namespace, kept = Namespace(attributes), dict[Parameter, Expr]()
    remaining = iter(keys)
    for function, own_hints in zip(functions, hints):
        used = [found.get(next(remaining)) for _ in own_hints]
        if function is head:
            replace_literals(function, (p.var if p else None for p in used))
            continue
        for parameter in filter(None, used):
            if parameter not in kept:
                kept[parameter] = Attribute(namespace.claim(parameter.var.hint), [SELF])
        replace_literals(function, (kept[p] if p else None for p in used))
    head.body[1:1] = [Assign(attribute, p.var) for p, attribute in kept.items()]
    return parameters


def call_with(
    name: str, operands: Sequence[Expr], parameters: list[Parameter], instance: int
) -> Expr:
    """The call of a class or function that gives it one instance's values."""
    arguments = [parameter.argument(instance) for parameter in parameters]
    keys = tuple(parameter.key for parameter in parameters)
    return Call(keys, [Name(name), *operands, *arguments])


def _declare(function: Function, parameters: list[Parameter]) -> list[Parameter]:
    """Widths come first and are passed by position; those with defaults come last."""
    expressions = (e for s in walk(function.body) for e in s.expressions())
    used = (p.label for e in expressions for p in e.walk() if isinstance(p, Name))
    own = (identifier(var.hint) for var in function.parameters)
    namespace = Namespace([*ALWAYS_RESERVED, *used, *own, "x", "y"])

    def is_width(parameter: Parameter) -> bool:
        is_required = parameter.default is None
        return is_required and is_width_name(parameter_name(parameter.hints))

    ordered = sorted(parameters, key=lambda p: (p.default is not None, not is_width(p)))
    for parameter in ordered:
        var = parameter.var
        var.hint = namespace.claim(parameter_name(parameter.hints))
        var.annotation = _annotation(parameter.values)
        if parameter.default is not None:
            function.defaults[var] = parameter.default
        by_position = is_width(parameter) and len(ordered) > 1
        parameter.key = Positional(var.hint) if by_position else var.hint
        function.parameters.append(var)
    return ordered


def _annotation(values: Sequence[object]) -> Annotation:
    def kind(value: object) -> Annotation:
        is_sizes = isinstance(value, tuple) and all(type(item) is int for item in value)
        return tuple_of(INT) if is_sizes else Annotation(type(value).__name__)

    return union(sorted(map(kind, values), key=str))
