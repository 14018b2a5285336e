"""Turn the literals in which like instances differ into named parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from onnx_import.codegen.classes.children import Passed
from onnx_import.codegen.classes.derived import formula, precedence
from onnx_import.codegen.classes.literals import replace_literals
from onnx_import.codegen.naming.arguments import (
    function_literal_names,
    is_width_name,
    parameter_name,
    qualified,
    statement_literal_names,
)
from onnx_import.codegen.naming.variables import ALWAYS_RESERVED
from onnx_import.codegen.python.annotations import (
    BOOL,
    CALLABLE,
    INT,
    MODULE,
    NONE,
    Annotation,
    tuple_of,
    union,
)
from onnx_import.codegen.python.expr import (
    Attribute,
    Call,
    Code,
    Expr,
    Literal,
    Name,
    Positional,
    Var,
    literal_text,
)
from onnx_import.codegen.python.namespace import Namespace, identifier
from onnx_import.codegen.python.statements import Assign, Function, Statement, walk
from onnx_import.codegen.python.symbols import SELF

MAX_BASES = 16

Columns = list[tuple[Literal, ...]]


@dataclass(eq=False)
class Parameter:
    """All the literals that vary alike from instance to instance."""

    values: list[object]  # one for each instance
    hints: list[str] = field(default_factory=list)  # one for each use
    default: str | None = None  # as source text
    var: Var = field(default_factory=Var)
    key: str = ""
    formula: Expr | None = None  # in terms of another, which makes it no parameter
    derived: list[Parameter] = field(default_factory=list)
    owner: str = ""  # the attribute whose constructor uses it first

    @property
    def name(self) -> str:
        return parameter_name(self.hints)

    def argument(self, instance: int) -> Expr:
        value = self.values[instance]
        if isinstance(value, Passed):
            return value.constructor or Literal(None, is_default=True)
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
                is_child = isinstance(usual[0].label, Passed)
                parameter.default = literal_text(None if is_child else usual[0].label)
    head = functions[0]
    owners = (_owner(s) for s in walk(head.body) for _ in statement_literal_names(s))
    for key, owner in zip(keys, owners):
        if key in found:
            found[key].owner = found[key].owner or owner
    parameters = _declare(head, _independent(list(found.values())))

    namespace, kept = Namespace(attributes), dict[Expr, Expr]()

    def attribute(expr: Expr) -> Expr | None:
        if type(expr) is Var and expr not in kept:
            name = (
                f"has_{expr.hint}"
                if expr.annotation == BOOL and expr.hint in attributes
                else expr.hint
            )
            kept[expr] = Attribute(namespace.claim(name), [SELF])
        return kept.get(expr)

    remaining = iter(keys)
    for function, own_hints in zip(functions, hints):
        used = [found.get(next(remaining)) for _ in own_hints]
        exprs = [(p.formula or p.var) if p else None for p in used]
        if function is not head:
            exprs = [expr and expr.rewrite(attribute) for expr in exprs]
        replace_literals(function, iter(exprs))
    head.body[1:1] = [Assign(target, var) for var, target in kept.items()]
    return parameters


def _owner(statement: Statement) -> str:
    return statement.target.label if isinstance(statement.target, Attribute) else ""


def _independent(parameters: list[Parameter]) -> list[Parameter]:
    """Give a formula to each that follows from another, and return the others."""
    bases: list[Parameter] = []
    for parameter in sorted(parameters, key=lambda p: precedence(p.name)):
        for base in bases[:MAX_BASES]:
            if found := formula(
                parameter.name, parameter.values, base.name, base.values
            ):
                parameter.formula = found(base.var)
                base.derived.append(parameter)
                break
        else:
            bases.append(parameter)
    return [parameter for parameter in parameters if parameter.formula is None]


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
        return parameter.default is None and is_width_name(parameter.name)

    ordered = sorted(parameters, key=lambda p: (p.default is not None, not is_width(p)))
    by_position = False
    for parameter in ordered:
        var = parameter.var
        is_taken = parameter.name in namespace.taken and parameter.owner not in (
            "",
            parameter.name,
        )
        name = (
            qualified(parameter.name, parameter.owner) if is_taken else parameter.name
        )
        var.hint = namespace.claim(name)
        var.annotation = _annotation(parameter.values)
        if parameter.default is not None:
            function.defaults[var] = parameter.default
        is_kernel = var.hint == "kernel_size" and by_position and not parameter.default
        by_position = (is_width(parameter) or is_kernel) and len(ordered) > 1
        parameter.key = Positional(var.hint) if by_position else var.hint
        function.parameters.append(var)
    return ordered


def _annotation(values: Sequence[object]) -> Annotation:
    def kind(value: object) -> Annotation:
        if isinstance(value, Code):
            return CALLABLE
        if isinstance(value, Passed):
            return MODULE if value.constructor else NONE
        is_sizes = isinstance(value, tuple) and all(type(item) is int for item in value)
        return tuple_of(INT) if is_sizes else Annotation(type(value).__name__)

    return union(sorted(map(kind, values), key=lambda each: (each == NONE, str(each))))
