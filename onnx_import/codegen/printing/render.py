"""Put the generated file together: docstring, imports, helpers and definitions."""

from __future__ import annotations

import itertools
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from onnx_import.codegen.classes.definitions import Class
from onnx_import.codegen.lower.memory import converts_one_channel
from onnx_import.codegen.naming.roles import is_activation
from onnx_import.codegen.naming.variables import name_locals
from onnx_import.codegen.printing.docstring import module_docstring
from onnx_import.codegen.printing.templating import fill
from onnx_import.codegen.python import helpers
from onnx_import.codegen.python.expr import Code, Expr, Name
from onnx_import.codegen.python.inline import inline
from onnx_import.codegen.python.lines import INDENT, Line, function_lines
from onnx_import.codegen.python.statements import Function, Statement, walk
from onnx_import.codegen.python.symbols import IMPORTS
from onnx_import.codegen.translation import Part
from onnx_import.errors import OptionError

_ALWAYS_USED = ("torch", "nn", "Path", "safe_open")
# Layers that draw their first weights, which takes longer than loading them.
_RANDOM_LAYER = re.compile(r"\bnn\.(Linear|Conv|Embedding|LSTM|GRU|RNN|Multihead|init)")
# glibc returns free memory to the system once there is twice as much as the largest block
# that it has freed, up to 32 MB. Each call then faults in the pages of its tensors anew.
# The block must come first, since loading leaves holes in the heap that would serve it.
MIN_WEIGHTS_TO_KEEP_MEMORY = 2**16


@dataclass
class Additions:
    """Text that the file gets beside the definitions."""

    constants: str = ""
    methods: str = ""  # of the model
    uses: list[Expr] = field(default_factory=list)  # the helpers and globals of both
    imports: list[str] = field(default_factory=list)
    names: set[str] = field(default_factory=set)  # that `constants` defines
    per_layer: set[str] = field(
        default_factory=set
    )  # inputs and outputs to list briefly


class Preamble:
    """The imports and helpers that some code needs."""

    def __init__(self, code: Iterable[Expr], additions: Additions) -> None:
        self._added = additions
        parts = [part for expr in [*code, *additions.uses] for part in expr.walk()]
        used = [part for part in parts if isinstance(part, Name)]
        used += [Name(p.label.module) for p in parts if isinstance(p.label, Code)]
        self.helpers = helpers.with_dependencies(
            name.helper for name in used if isinstance(name, helpers.HelperName)
        )
        labels = {*_ALWAYS_USED, *(name.label for name in used)}
        self.imports = {IMPORTS[label] for label in labels & IMPORTS.keys()}
        self.imports.update(additions.imports)
        self.imports.update(line for helper in self.helpers for line in helper.imports)

    @property
    def names(self) -> set[str]:
        """The globals that generated definitions must leave alone."""
        copied = [*self.helpers, helpers.find("SkipInit")]
        imports = [*self.imports, *(line for h in copied for line in h.imports)]
        imported = (line.split()[-1] for line in imports)
        return {*IMPORTS, *imported, *(h.name for h in copied), *self._added.names}


def render(
    definitions: Sequence[Class | Function],
    parts: Sequence[Part],
    additions: Additions,
    weight_count: int,
) -> tuple[str, dict[Statement, int]]:
    """The source, and each statement's line. The last definition is the model."""
    model = definitions[-1]
    functions = [
        f for d in definitions for f in (d.methods if isinstance(d, Class) else [d])
    ]
    classes = [
        definition for definition in definitions if isinstance(definition, Class)
    ]
    printed = [_definition_lines(definition) for definition in definitions]
    texts = ["\n".join(line.text for line in lines) for lines in printed]
    used = [*_expressions(functions), *_class_globals(classes)]
    preamble = Preamble(used, additions)
    sources = [*texts, *(helper.source for helper in preamble.helpers)]
    if skips_init := any(map(_RANDOM_LAYER.search, sources)):
        preamble = Preamble([*used, helpers.use("SkipInit")], additions)
    if model.name in preamble.names:
        raise OptionError(f"the generated code needs the name {model.name} itself")

    source = fill(
        "model",
        docstring=module_docstring(parts, additions.per_layer),
        constants=additions.constants,
        methods=additions.methods,
        imports=_import_block(preamble.imports),
        definitions=[helper.source for helper in preamble.helpers] + texts,
        class_name=model.name,
        skips_init=skips_init,
        converts_one_channel=all(converts_one_channel(part.graph) for part in parts),
        keeps_memory=weight_count >= MIN_WEIGHTS_TO_KEEP_MEMORY,
    )
    first = source.count("\n", 0, source.rindex(f"\n\n\n{texts[0]}")) + 4
    numbers: dict[Statement, int] = {}
    for lines in printed:
        for number, line in enumerate(lines, first):
            if line.statement is not None:
                numbers.setdefault(line.statement, number)
        first += len(lines) + 2
    return source, numbers


def _expressions(functions: Iterable[Function]) -> Iterator[Expr]:
    for function in functions:
        annotations = [
            function.returns,
            *(var.annotation for var in function.parameters),
        ]
        yield from (Name(name) for each in annotations for name in each.globals())
        for statement in walk(function.body):
            yield from statement.expressions()


def _class_globals(classes: Iterable[Class]) -> Iterator[Expr]:
    for definition in classes:
        yield definition.base
        for var in definition.fields:
            yield from map(Name, var.annotation.globals())


def _definition_lines(definition: Class | Function) -> list[Line]:
    if isinstance(definition, Function):
        return list(_function_lines(definition, 0))
    lines = [Line(f"class {definition.name}({definition.base.render({})}):")]
    if definition.docstring:
        lines.append(Line(f'{INDENT}"""{definition.docstring}"""'))
    lines += [
        Line(f"{INDENT}{var.hint}: {var.annotation}") for var in definition.fields
    ]
    for method in definition.methods:
        if lines[1:]:
            lines.append(Line(""))
        lines += _function_lines(method, 1)
    return lines


def _function_lines(function: Function, depth: int) -> Iterator[Line]:
    inline(function, depth + 1, is_activation)
    return function_lines(function, name_locals(function), depth, is_method=depth > 0)


def _import_block(statements: Iterable[str]) -> str:
    """Merged and sorted as isort would have them."""
    plain, named = set(), dict[str, set[str]]()
    for statement in statements:
        if statement.startswith("from "):
            _, module, _, name = statement.split(" ", 3)
            named.setdefault(module, set()).add(name)
        else:
            plain.add(statement)
    lines = sorted(plain, key=str.lower) + [
        f"from {module} import {', '.join(sorted(named[module]))}"
        for module in sorted(named, key=str.lower)
    ]

    def is_third_party(line: str) -> bool:
        return line.split()[1].partition(".")[0] not in sys.stdlib_module_names

    groups = itertools.groupby(sorted(lines, key=is_third_party), is_third_party)
    return "\n\n".join("\n".join(group) for _, group in groups)
