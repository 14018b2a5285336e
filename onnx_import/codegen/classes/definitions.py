"""The definitions of the generated file."""

from __future__ import annotations

from dataclasses import dataclass

from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.python.statements import Function


@dataclass(eq=False)
class Class:
    name: str
    base: Expr
    methods: list[Function]
