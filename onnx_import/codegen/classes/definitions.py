"""The definitions of the generated file."""

from __future__ import annotations

from dataclasses import dataclass, field

from onnx_import.codegen.python.expr import Expr, Var
from onnx_import.codegen.python.skeleton import Skeleton
from onnx_import.codegen.python.statements import Function
from onnx_import.codegen.state.tree import Module, Routine


@dataclass(eq=False)
class Class:
    name: str
    base: Expr
    methods: list[Function]
    docstring: str = ""
    fields: list[Var] = field(default_factory=list)  # of a NamedTuple


@dataclass(eq=False)
class Instance:
    """The code of one module, or of one call of a function, before any is shared."""

    unit: Module | Routine
    functions: list[Function]

    def skeleton(self) -> Skeleton:
        skeleton = Skeleton()
        for function in self.functions:
            skeleton.add_function(function)
        return skeleton
