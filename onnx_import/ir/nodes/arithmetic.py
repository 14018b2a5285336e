"""Element-wise operators with two or more operands that broadcast."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core import sizes
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.limits import MAX_FOLDED_ELEMENTS
from onnx_import.ir.core.shapes import broadcast_values
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

COMPARISONS = ("Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual")
SIZE_TYPES = (DType.INT64, DType.INT32, DType.BOOL)


def _formula(op: str) -> Callable[..., Any]:
    return functools.partial(sizes.formula, op)


# How each operator acts on sizes, and on floats.
_RULES: dict[str, tuple[Callable[..., Any] | None, Callable[..., Any] | None]] = {
    "Add": (operator.add, np.add),
    "Sub": (operator.sub, np.subtract),
    "Mul": (operator.mul, np.multiply),
    "Div": (_formula("/"), np.divide),
    "Mod": (_formula("%"), None),
    "FMod": (lambda a, b: a - sizes.formula("/", a, b) * b, np.fmod),
    "Pow": (lambda a, b: math.prod([a] * b) if b in range(5) else None, np.power),
    "Min": (_formula("min"), np.minimum),
    "Max": (_formula("max"), np.maximum),
    "Equal": (_formula("=="), np.equal),
    "Less": (_formula("<"), np.less),
    "LessOrEqual": (_formula("<="), np.less_equal),
    "Greater": (lambda a, b: sizes.formula("<", b, a), np.greater),
    "GreaterOrEqual": (lambda a, b: sizes.formula("<=", b, a), np.greater_equal),
    "And": (_formula("and"), None),
    "Or": (_formula("or"), None),
    "Xor": (_formula("!="), None),
}


def fold_elementwise(
    operands: tuple[Value, ...],
    dtype: DType,
    on_sizes: Callable[..., Any] | None,
    on_floats: Callable[..., Any] | None,
) -> Value | None:
    """Apply a rule to known operands. `on_sizes` may return None to decline."""
    known = [value.known for value in operands if value.known is not None]
    if len(known) < len(operands) or np.broadcast(*known).size > MAX_FOLDED_ELEMENTS:
        return None
    if on_sizes and all(value.dtype in SIZE_TYPES for value in operands):
        exact = [array.astype(object) for array in known]
        result = np.asarray(np.frompyfunc(on_sizes, len(exact), 1)(*exact), object)
        if any(
            x is None or getattr(x, "weight", 0) > sizes.MAX_WEIGHT for x in result.flat
        ):
            return None
        return constant(result, dtype)
    if on_floats and all(
        array.dtype in (np.float32, np.float64, bool) for array in known
    ):
        with np.errstate(all="ignore"):
            return constant(np.asarray(on_floats(*known)), dtype)
    return None


class Binary(Node):
    gives_new_tensor = True

    op: str  # the ONNX name; also FMod, FloorDiv, ShiftLeft and ShiftRight
    a: Value
    b: Value

    @property
    def dtype(self) -> DType:
        return DType.BOOL if self.op in COMPARISONS else self.a.dtype

    def fold(self) -> Value | None:
        return fold_elementwise(
            self.inputs, self.dtype, *_RULES.get(self.op, (None, None))
        )

    def infer(self) -> TensorType:
        return TensorType(self.dtype, broadcast_values(self.a, self.b))


@builder("Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor", *COMPARISONS)
@builder("BitwiseAnd", "BitwiseOr", "BitwiseXor")
def binary(raw: RawNode) -> Binary:
    a, b = raw.input(0), raw.input(1)
    # Before opset 7, `axis` says where the second operand lines up with the first.
    axis = raw.int("axis", None) if raw.version < 7 else None
    if raw.version < 7 and raw.flag("broadcast") and axis is not None:
        if a.rank is None or b.rank is None:
            raise UnsupportedError("broadcasting at an axis needs known ranks")
        if trailing := list(range(b.rank, a.rank - a.axis(axis))):
            b = raw.op("Unsqueeze", b, constant(trailing))
    return Binary(op=raw.op_type, a=a, b=b)


@builder("Mod")
def mod(raw: RawNode) -> Binary:
    return Binary(
        op="FMod" if raw.flag("fmod") else "Mod", a=raw.input(0), b=raw.input(1)
    )


@builder("BitShift")
def bit_shift(raw: RawNode) -> Binary:
    direction = raw.choice("direction", "LEFT", "RIGHT")
    return Binary(op=f"Shift{direction.title()}", a=raw.input(0), b=raw.input(1))


@builder("Sum", "Mean", "Min", "Max")
def variadic(raw: RawNode) -> Value:
    op = raw.op_type if raw.op_type in ("Min", "Max") else "Add"
    operands = raw.variadic()
    result = functools.reduce(lambda a, b: raw.add(Binary(op=op, a=a, b=b)), operands)
    if raw.op_type == "Mean" and len(operands) > 1:
        return raw.op("Div", result, constant(len(operands), result.dtype))
    return result


class Where(Node):
    gives_new_tensor = True

    condition: Value
    a: Value
    b: Value

    def fold(self) -> Value | None:
        return fold_elementwise(self.inputs, self.a.dtype, _formula("where"), np.where)

    def infer(self) -> TensorType:
        if self.condition.dtype is not DType.BOOL:
            raise InvalidModelError(f"the condition {self.condition!r} must be bool")
        return TensorType(self.a.dtype, broadcast_values(*self.inputs))


@builder("Where")
def where(raw: RawNode) -> Where:
    return Where(condition=raw.input(0), a=raw.input(1), b=raw.input(2))
