"""Hand a decoder's cosines and sines down through its layers as one pair."""

from __future__ import annotations

from onnx_import.codegen.python.annotations import Annotation
from onnx_import.codegen.python.expr import Call, Display, Expr, Var, starred
from onnx_import.codegen.python.statements import Assign, walk
from onnx_import.codegen.state.tree import Routine


def pass_angles_together(root: Routine) -> None:
    for routine in root.walk():
        for call, callee in routine.calls.items():
            if callee.module is None or not (pair := _angles(callee)):
                continue
            assert call.value is not None
            function, *arguments = call.value.parts
            passed = dict(zip(callee.parameters, arguments, strict=True))
            rotary = Var("rotary", Annotation("tuple"))
            together = Display(tuple, [passed[pair[0]], passed.pop(pair[1])])
            callee.parameters = [rotary if var is pair[0] else var for var in passed]
            callee.arguments = [together if v is pair[0] else passed[v] for v in passed]
            call.value = function(*callee.arguments)
            _unpack(callee, pair, rotary)


def _angles(routine: Routine) -> tuple[Var, ...]:
    """Its parameters for the cosines and the sines, if it has one of each."""
    found = tuple(var for var in routine.parameters if var.hint in ("cos", "sin"))
    return found if [var.hint for var in found] == ["cos", "sin"] else ()


def _unpack(routine: Routine, pair: tuple[Var, ...], rotary: Var) -> None:
    """Pass the pair on as it came, and take it apart only to use it."""

    def whole(expr: Expr) -> Expr | None:
        is_pair = type(expr) is Display and expr.label is tuple and expr.parts == pair
        return rotary if is_pair else None

    def spread(expr: Expr) -> Expr | None:
        if type(expr) is Call and not expr.label and expr.parts[-2:] == pair:
            return expr.parts[0](*expr.parts[1:-2], starred(rotary))
        return None

    for call in routine.calls:
        call.rewrite(whole)
    for statement in walk(routine.body):
        if statement not in routine.calls:
            statement.rewrite(spread)
    if any(var in pair for statement in walk(routine.body) for var in statement.read()):
        routine.body.insert(0, Assign(pair, rotary))
