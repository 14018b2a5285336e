"""Copy definitions out of codegen/runtime as text, with all that they need."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterable
from importlib import resources
from typing import NamedTuple

from onnx_import.codegen.python.expr import Name
from onnx_import.codegen.python.symbols import IMPORTS
from onnx_import.errors import OptionError

_DEFINITION = re.compile(r"^(?:def |class |(?=[A-Z_0-9]+ = ))(\w+)", re.MULTILINE)


class Helper(NamedTuple):
    name: str
    source: str
    needs: tuple[str, ...] = ()  # other helpers
    imports: tuple[str, ...] = ()  # statements that import one name each
    home: str = ""  # the text of its file


class HelperName(Name):
    """A use of a helper, which brings its source along."""

    __slots__ = ("helper",)

    def __init__(self, helper: Helper) -> None:
        super().__init__(helper.name)
        self.helper = helper


@functools.cache
def _files() -> dict[str, str]:
    """For each top-level name, the text of its file."""
    folder = resources.files("onnx_import.codegen") / "runtime"
    files = (file for file in folder.iterdir() if file.name.endswith(".py"))
    texts = [file.read_text(encoding="utf-8") for file in files]
    return {name: text for text in texts for name in _DEFINITION.findall(text)}


def use(name: str) -> HelperName:
    return HelperName(find(name))


def is_defined(name: str) -> bool:
    return name in _files()


def find(name: str) -> Helper:
    assert name in _files(), f"codegen/runtime defines no {name}"
    return definitions(_files()[name])[name]


@functools.cache
def definitions(text: str) -> dict[str, Helper]:
    lines, imports, defined = text.splitlines(), {}, {}
    borrowed = set()
    for statement in ast.parse(text).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            module = getattr(statement, "module", None)
            for alias in statement.names:
                if module == "onnx_import.plugin":
                    if alias.name in IMPORTS and not alias.asname:
                        imports[alias.name] = IMPORTS[alias.name]
                elif module and module.startswith("onnx_import."):
                    borrowed.add(alias.name)
                elif module != "onnx_import" and not getattr(statement, "level", 0):
                    line = f"import {ast.unparse(alias)}"
                    line = f"from {module} {line}" if module else line
                    imports[alias.asname or alias.name.partition(".")[0]] = line
        elif isinstance(statement, ast.FunctionDef | ast.ClassDef):
            defined[statement.name] = statement
        elif isinstance(statement, ast.Assign):
            defined[ast.unparse(statement.targets[0])] = statement  # type: ignore[assignment]
    found = {}
    for name, statement in defined.items():
        used = globals_read(statement) - {name}
        first = min(
            n.lineno for n in [statement, *getattr(statement, "decorator_list", [])]
        )
        source = "\n".join(lines[first - 1 : statement.end_lineno])
        found[name] = Helper(
            name,
            re.sub(r"  # type: ignore(\[.*?\])?", "", source),
            tuple(sorted(used & (borrowed | defined.keys()))),
            tuple(imports[key] for key in sorted(used & imports.keys())),
            text,
        )
    return found


def globals_read(statement: ast.AST) -> set[str]:
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
    local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    local |= {node.arg for node in ast.walk(statement) if isinstance(node, ast.arg)}
    return {node.id for node in names} - local


def with_dependencies(used: Iterable[Helper]) -> list[Helper]:
    """Each helper once, after those that it needs."""
    ordered: dict[str, Helper] = {}
    seen: dict[str, Helper] = {}

    def visit(helper: Helper) -> None:
        if helper.name not in seen:
            seen[helper.name] = helper
            for name in helper.needs:
                visit(definitions(helper.home).get(name) or find(name))
            ordered[helper.name] = helper
        elif seen[helper.name].source != helper.source:
            raise OptionError(
                f"the generated code needs two different definitions of {helper.name}. "
                "Rename the plugin's."
            )

    for helper in used:
        visit(helper)
    return list(ordered.values())
