"""Loops that count their own steps in a state, as TensorFlow's and Paddle's do."""

from __future__ import annotations

import numpy as np

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.core.sizes import Dim, Formula, Size, Symbol, formula, symbols


def as_counted(initial: Value, counter: Symbol) -> Value | None:
    """The state in step `counter`, should it turn out to grow by 1 in each."""
    if initial.known is None or initial.dtype not in (DType.INT32, DType.INT64):
        return None
    if initial.shape not in ((), (1,)) or not initial.dims:
        return None
    current = np.full(initial.known.shape, Size.of(counter) + initial.dims[0], object)
    return constant(current, initial.dtype)


def is_successor(result: Value, state: Value) -> bool:
    if result.sizes is None or result.type != state.type:
        return False
    return result.dims == [dim + 1 for dim in state.dims or ()]


def step_limit(first: Value | None, again: Value, counter: Symbol) -> Dim | None:
    """The `n` of a loop whose conditions say no more than `counter < n`.

    It starts on `first`, where None is true, and goes on after a step on `again`.
    """
    found = (
        _limit(again.dims[0], counter)
        if again.sizes is not None and again.dims
        else None
    )
    if found is None:
        return None
    limit, at_start = found
    return limit if [at_start] == (first.dims if first else [1]) else None


def _limit(condition: Dim, counter: Symbol) -> tuple[Dim, Dim] | None:
    """The limit, and what the condition would be before the first step."""
    atom = condition.atom if isinstance(condition, Size) else None
    if not isinstance(atom, Formula) or atom.op not in ("<", "and"):
        return None
    a, b = atom.args
    if atom.op == "and":
        left, right = _limit(a, counter), _limit(b, counter)
        if left is None or right is None:
            return None
        return formula("min", left[0], right[0]), formula("and", left[1], right[1])
    start = a - Size.of(counter) - 1
    if any(symbol.key >= counter.key for symbol in symbols([start, b])):
        return None  # it changes from step to step
    return b - start, formula("<", start, b)
