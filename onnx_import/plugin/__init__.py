"""What a plugin needs to translate an operator of its own. See docs/plugins.md."""

from __future__ import annotations

import ast
import inspect
import linecache
import sys
from collections.abc import Callable
from typing import Any

from onnx_import.codegen.context import Context
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python import helpers
from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.python.symbols import F, nn, torch
from onnx_import.errors import OptionError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.extensions import Registration
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import B
from onnx_import.plugin.loading import Declaration, declarations

__all__ = [
    "Context",
    "DType",
    "Expr",
    "F",
    "Node",
    "RawNode",
    "TensorType",
    "UnsupportedError",
    "Value",
    "builder",
    "copied",
    "implements",
    "nn",
    "torch",
]


def builder(
    op_type: str, *, domain: str = "", since: int = 1, until: int | None = None
) -> Callable[[B], B]:
    """Mark a function that reads an operator, at the versions `since` to `until`.

    It applies to the conversions that name its module, or its package, as a plugin.
    """
    if not isinstance(op_type, str):
        raise TypeError('builder needs the name of an operator: @builder("MyOp")')

    def declare(build: B) -> B:
        own_domain = "" if domain == "ai.onnx" else domain
        entry = Declaration(own_domain, op_type, Registration(build, since, until))
        declarations[build.__module__].append(entry)
        return build

    return declare


def copied(definition: Callable[..., Any]) -> Expr:
    """The name of a function or class of the plugin, whose text goes into model.py.

    The imports, constants, functions and classes that it uses in its file go with it.
    """
    module, name = sys.modules[definition.__module__], definition.__qualname__
    text = "".join(linecache.getlines(inspect.getfile(module), vars(module)))
    defined = helpers.definitions(text)
    if name not in defined:
        raise OptionError(f"{name} must be defined at the top level of a file")
    for helper in helpers.with_dependencies([defined[name]]):
        brought = ast.parse("\n".join(helper.imports))
        aliases = (node for node in ast.walk(brought) if isinstance(node, ast.alias))
        imported = {alias.asname or alias.name.partition(".")[0] for alias in aliases}
        read = helpers.globals_read(ast.parse(helper.source))
        if lost := (read & vars(module).keys()) - imported - defined.keys():
            raise OptionError(
                f"{helper.name} uses {min(lost)}, which cannot be copied into model.py"
            )
    return helpers.HelperName(defined[name])
