"""The parameters and results of the function that stands for several routines."""

from __future__ import annotations

from collections.abc import Sequence

from onnx_import.codegen.naming.hints import common_hint
from onnx_import.codegen.naming.roles import is_residual_sum
from onnx_import.codegen.python.annotations import returned
from onnx_import.codegen.python.expr import Expr, Var
from onnx_import.codegen.python.skeleton import Skeleton
from onnx_import.codegen.python.statements import Function, walk
from onnx_import.codegen.state.tree import Routine


def as_function(routine: Routine) -> Function:
    annotations = [r.annotation for r in routine.results if isinstance(r, Var)]
    return Function(
        routine.name, list(routine.parameters), routine.body, returned(annotations)
    )


def share_variables(function: Function, instances: Sequence[Function]) -> None:
    """Give `function` variables of its own, with the hints that all instances agree on."""
    own: dict[Expr, Expr] = {}
    listed = [Skeleton().add_function(instance).variables for instance in instances]
    for twins in zip(*listed):
        own[twins[0]] = Var(common_hint(twins), twins[0].annotation)
    function.parameters = [own[var] for var in function.parameters]  # type: ignore[misc]
    for statement in walk(function.body):
        statement.rewrite(own.get)
    unnamed = [var for var in function.parameters if not var.hint]
    for var in unnamed[1:]:
        if all(is_residual_sum(s) for s in walk(function.body) if var in s.read()):
            var.hint = "residual"
            break
