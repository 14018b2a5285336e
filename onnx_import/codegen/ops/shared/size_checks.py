"""The checks with which `forward` refuses an input of another size than the code was made for."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from onnx_import.codegen.python.expr import Expr, Literal, Name, Var, binary
from onnx_import.codegen.python.statements import If, Raise, Statement
from onnx_import.ir.analysis.built_in_sizes import BuiltInSize
from onnx_import.ir.core.graph import Value


def size_checks(
    sizes: Sequence[BuiltInSize], parameters: dict[Value, Var]
) -> list[Statement]:
    checks: list[Statement] = []
    for value, parameter in parameters.items():
        own = {size.axis: size for size in sizes if size.input is value}
        if own:
            shape = [
                str(dim) if a in own else "*" for a, dim in enumerate(value.shape or ())
            ]
            message = (
                f"{value.name} must be [{', '.join(shape)}]; --shape can change that"
            )
            error = Raise(Name("ValueError")(Literal(message)))
            checks.append(If(_differs(parameter.shape, own), [error]))
    return checks


def _differs(shape: Expr, sizes: dict[int, BuiltInSize]) -> Expr:
    first, last = min(sizes), max(sizes)
    ordered = [sizes[axis] for axis in sorted(sizes)]
    is_run = len(sizes) == last - first + 1 > 1
    if is_run and all(size.least == size.most for size in ordered):
        wanted = tuple(size.least for size in ordered)
        return binary(shape[first or None : last + 1], "!=", wanted)
    tests = [test for size in ordered for test in _outside(shape[size.axis], size)]
    return functools.reduce(lambda a, b: binary(a, "or", b), tests)


def _outside(actual: Expr, size: BuiltInSize) -> list[Expr]:
    if size.least == size.most:
        return [binary(actual, "!=", size.least)]
    if size.most is None:
        return [binary(actual, "<", size.least)]
    return [binary(actual, "<", size.least), binary(actual, ">", size.most)]
