"""Tensors whose elements are all one known number."""

from __future__ import annotations

import numpy as np

from onnx_import.ir.analysis.signs import is_nonnegative
from onnx_import.ir.core.graph import Role, Value
from onnx_import.ir.nodes.arithmetic import Binary, Where
from onnx_import.ir.nodes.constants import Full
from onnx_import.ir.nodes.reshape import Expand, Rearrangement, Transpose

MAX_INSPECTED = 1 << 24  # elements of a constant mask
MAX_STEPS = 8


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
