"""Element-wise functions of one tensor that have no attributes."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from onnx_import.ir.core import sizes
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.arithmetic import fold_elementwise
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

_ON_SIZES: dict[str, Callable[..., Any]] = {
    "Neg": operator.neg,
    "Abs": lambda x: sizes.formula("max", x, -x),
    "Not": functools.partial(sizes.formula, "not"),
}
# Only functions that every library rounds alike.
_ON_FLOATS: dict[str, Callable[..., Any]] = {
    "Neg": np.negative,
    "Abs": np.abs,
    "Sqrt": np.sqrt,
    "Reciprocal": np.reciprocal,
    "Floor": np.floor,
    "Ceil": np.ceil,
    "Round": np.round,
}


class Unary(Node):
    gives_new_tensor = True

    op: str  # the ONNX name; fusion adds Rsqrt
    x: Value

    def fold(self) -> Value | None:
        rules = _ON_SIZES.get(self.op), _ON_FLOATS.get(self.op)
        return fold_elementwise(self.inputs, self.x.dtype, *rules)

    def infer(self) -> TensorType:
        return TensorType(
            DType.BOOL if self.op == "IsNaN" else self.x.dtype, self.x.shape
        )


@builder("Abs", "Neg", "Sign", "Ceil", "Floor", "Round", "Reciprocal", "Sqrt")
@builder("Exp", "Expm1", "Log", "Log1p", "Erf", "IsNaN", "Not", "BitwiseNot")
@builder("Sin", "Cos", "Tan", "Asin", "Acos", "Atan")
@builder("Sinh", "Cosh", "Tanh", "Asinh", "Acosh", "Atanh")
@builder("Relu", "Sigmoid", "Softplus", "Softsign", "HardSwish", "Mish")
def unary(raw: RawNode) -> Unary | Value:
    x = raw.input(0)
    if x.dtype.is_unsigned and raw.op_type == "Abs":
        return x
    if x.dtype.is_unsigned and raw.op_type == "Sign":
        return raw.op("Cast", raw.op("Cast", x, to=DType.BOOL), to=x.dtype)
    return Unary(op=raw.op_type, x=x)
