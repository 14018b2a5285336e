"""Print statements as lines that black would leave alone.

Only the lines that are too long or hold awkward text go through black itself, which
gives the same bytes several times faster than formatting the file.
"""

from __future__ import annotations

import functools
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from onnx_import.codegen.python.annotations import UNKNOWN
from onnx_import.codegen.python.expr import Literal, Names
from onnx_import.codegen.python.statements import Block, Function, If, Statement

LINE_LENGTH = 88
INDENT = "    "
MAX_EXPLODED_NUMBERS = 12  # black would give each number of a longer list its own line


class Line(NamedTuple):
    text: str
    statement: Statement | None = None


def function_lines(
    function: Function, names: Names, depth: int, *, is_method: bool
) -> Iterator[Line]:
    parameters = ["self"] if is_method else []
    for var in function.parameters:
        text = names[var]
        if var.annotation != UNKNOWN:
            text += f": {var.annotation}"
        if var in function.defaults:
            text += f" = {function.defaults[var]}"
        parameters.append(text)
    if function.is_variadic:
        parameters.insert(1 if is_method else 0, "*args: Tensor")
        parameters.append("**kwargs: Tensor")
    header = f"def {function.name}({', '.join(parameters)}) -> {function.returns}:"
    yield from map(Line, format_line(header, depth))
    yield from block_lines(function.body, names, depth + 1)


def block_lines(block: Block, names: Names, depth: int) -> Iterator[Line]:
    if not block:
        yield Line(f"{INDENT * depth}pass")
    for statement in block:
        header = _header_lines(statement, names, depth)
        if comment := statement.comment:
            beside, start = f"{header[0]}  # {comment}", f"{INDENT * depth}# "
            if len(header) == 1 and len(beside) <= LINE_LENGTH:
                header = (beside,)
            else:
                for text in textwrap.wrap(comment, LINE_LENGTH - len(start)):
                    yield Line(start + text)
        for text in header:
            yield Line(text, statement)
        for index, inner in enumerate(statement.blocks):
            if isinstance(statement, If) and index == 1:
                if not inner:
                    continue
                yield Line(f"{INDENT * depth}else:")
            yield from block_lines(inner, names, depth + 1)


def _header_lines(statement: Statement, names: Names, depth: int) -> tuple[str, ...]:
    text = statement.header(names)
    if len(text) + depth * len(INDENT) > LINE_LENGTH and statement.value is not None:
        tables = [e for e in statement.value.walk() if _is_number_table(e)]
        if (
            len(tables) == 1
            and not statement.blocks
            and '"' not in text.replace('("', "")
        ):
            before, _, after = text.partition(table := tables[0].render(names))
            outer, inner = INDENT * depth, INDENT * (depth + 1)
            rows = textwrap.wrap(
                table[1:-1], LINE_LENGTH - len(inner), break_on_hyphens=False
            )
            return (
                f"{outer}{before}{table[0]}",
                *(inner + row for row in rows),
                f"{outer}{table[-1]}{after}  # fmt: skip",
            )
    return format_line(text, depth)


def _is_number_table(expr: object) -> bool:
    if not (isinstance(expr, Literal) and isinstance(expr.label, list | tuple)):
        return False
    return expr.render({}).count(",") >= MAX_EXPLODED_NUMBERS


@functools.lru_cache(maxsize=4096)
def format_line(text: str, depth: int) -> tuple[str, ...]:
    indent = INDENT * depth
    is_plain = text.isascii() and "'" not in text and "\\" not in text
    if is_plain and len(indent) + len(text) <= LINE_LENGTH:
        return (indent + text,)
    is_header = text.endswith(":")
    source = f"{text}\n{INDENT}pass\n" if is_header else f"{text}\n"
    lines = blackened(source, max(LINE_LENGTH - len(indent), 1)).split("\n")
    return tuple(indent + line for line in lines[: -2 if is_header else -1])


def blackened(source: str, line_length: int = LINE_LENGTH) -> str:
    import black

    versions = {black.TargetVersion.PY310}
    mode = black.Mode(target_versions=versions, line_length=line_length)
    return black.format_str(source, mode=mode)
