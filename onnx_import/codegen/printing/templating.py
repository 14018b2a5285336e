"""The parts of the generated file that are written as text, in `templates/`."""

from __future__ import annotations

import functools
from typing import Any

import jinja2

from onnx_import.codegen.python.lines import INDENT, blackened


@functools.cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("onnx_import.codegen.printing"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )


def fill(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.py.jinja").render(values)


def formatted_methods(source: str) -> str:
    """Methods that are indented for their class, as black would leave them."""
    assert source.startswith(INDENT)
    return blackened(f"class Model:\n{source}").partition("\n")[2].rstrip("\n")
