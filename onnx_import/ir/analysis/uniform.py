"""Tensors whose elements are all one known number, or one of a few."""

from __future__ import annotations

import numpy as np

from onnx_import.ir.analysis.signs import is_nonnegative
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Role, Value, constant
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.constants import Full
from onnx_import.ir.nodes.indexing import Trilu
from onnx_import.ir.nodes.reshape import Expand, Rearrangement, Transpose
from onnx_import.ir.nodes.slicing import Slice

MAX_INSPECTED = 1 << 24  # elements of a constant mask
MAX_STEPS = 8
MAX_POSSIBLE = 8


def fixed_contents(value: Value) -> np.ndarray | None:
    """The contents of a constant of real numbers that training leaves alone."""
    data = value.data
    if data is None or not 0 < data.size <= MAX_INSPECTED:
        return None
    if not (data.dtype.is_trainable or data.dtype.numpy.kind in "biu"):
        return None
    if value.known is not None:
        return value.known
    return data.read() if value.role is Role.CONSTANT else None


def fill_of(value: Value) -> float | None:
    """The number in every element of `value`, if that is certain."""
    for _ in range(MAX_STEPS):
        match node := value.producer:
            case Full():
                value = node.fill
            case Expand() | Rearrangement() | Transpose():
                value = node.x
            case Where() if not isinstance(node.condition.producer, Where):
                if (condition := fill_of(node.condition)) is None:
                    return None
                value = node.a if condition else node.b
            case Binary(op="GreaterOrEqual") if node.b.dtype.is_integer:
                return True if node.b.scalar == 0 and is_nonnegative(node.a) else None
            case _:
                break
    if (contents := fixed_contents(value)) is None:
        return None
    first = contents.flat[0]
    return first.item() if contents.size == 1 or (contents == first).all() else None


def possible_elements(value: Value, depth: int = 0) -> np.ndarray | None:
    """A vector of a few numbers, among which is every element of `value`."""
    found = _derived_elements(value, depth) if depth <= MAX_STEPS else None
    if found is None and value.dtype is DType.BOOL:
        return np.array([False, True])
    return found if found is not None and len(found) <= MAX_POSSIBLE else None


def _derived_elements(value: Value, depth: int) -> np.ndarray | None:
    def of(operand: Value) -> np.ndarray | None:
        return possible_elements(operand, depth + 1)

    folded = None
    match node := value.producer:
        case None if (contents := fixed_contents(value)) is not None:
            return contents.reshape(1) if contents.size == 1 else None
        case Full():
            return of(node.fill)
        case Expand() | Rearrangement() | Transpose() | Slice():
            return of(node.x)
        case Trilu() if (inner := of(node.x)) is not None:
            return np.append(inner, inner.dtype.type(0))
        case Where() if (a := of(node.a)) is not None and (b := of(node.b)) is not None:
            return np.concatenate([a, b])
        case Cast() if node.x.dtype is DType.BOOL and (inner := of(node.x)) is not None:
            folded = node.replace(x=constant(inner, DType.BOOL)).fold()
        case Binary(op="Add" | "Sub" | "Mul" | "Equal") if node.a.dtype.is_float:
            if (a := of(node.a)) is not None and (b := of(node.b)) is not None:
                pairs = (constant(x, node.a.dtype) for x in (a[:, None], b))
                folded = node.replace(**dict(zip("ab", pairs))).fold()
    return None if folded is None or folded.known is None else folded.known.ravel()
