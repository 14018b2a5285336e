"""Changes of element type."""

from __future__ import annotations

import numpy as np
import onnx

from onnx_import.ir import sizes
from onnx_import.ir.dtypes import DType
from onnx_import.ir.graph import Node, Value, constant
from onnx_import.ir.nodes.arithmetic import SIZE_TYPES
from onnx_import.ir.raw import RawNode
from onnx_import.ir.registry import builder
from onnx_import.ir.types import TensorType


class Cast(Node):
    x: Value
    to: DType
    saturate: bool = True
    round_mode: str = "up"

    def fold(self) -> Value | None:
        x, to = self.x, self.to
        if x.dtype is to:
            return x
        if x.sizes is not None:
            if to is DType.BOOL:
                nonzero = np.frompyfunc(lambda dim: sizes.formula("!=", dim, 0), 1, 1)
                return constant(np.asarray(nonzero(x.sizes), object), to)
            return constant(x.sizes * 1, to) if to in SIZE_TYPES else None
        if x.known is None or not all(t.numpy.kind in "biuf" for t in (x.dtype, to)):
            return None
        if any(t.is_float and not t.is_trainable for t in (x.dtype, to)):
            return None
        with np.errstate(all="ignore"):
            return constant(x.known, to)

    def infer(self) -> TensorType:
        return TensorType(self.to, self.x.shape)


@builder("Cast", "CastLike")
def cast(raw: RawNode) -> Cast:
    if raw.op_type == "CastLike":
        to = raw.input(1).dtype
    elif raw.version < 6:
        to = DType(onnx.TensorProto.DataType.Value(raw.string("to").upper()))
    else:
        to = raw.dtype("to")
    return Cast(
        x=raw.input(0),
        to=to,
        saturate=raw.flag("saturate", True),
        round_mode=raw.choice("round_mode", "up", "down", "nearest", default="up"),
    )
