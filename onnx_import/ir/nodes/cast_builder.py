"""The builder of Cast. It stands apart from its node, which `float_sizes` needs."""

from __future__ import annotations

import onnx

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.float_sizes import truncated
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


@builder("Cast", "CastLike")
def cast(raw: RawNode) -> Cast:
    """Limits: floats round to the nearest 2- or 4-bit integer, as in onnxruntime.
    Out of range, where ONNX defines no result, they give 0 as in its reference.
    Sizes that pass through floats are computed exactly, even past float32's 2**24.
    """
    if raw.op_type == "CastLike":
        to = raw.input(1).dtype
    elif raw.version < 6:
        to = DType(onnx.TensorProto.DataType.Value(raw.string("to").upper()))
    else:
        to = raw.dtype("to")
    x = raw.input(0)
    if x.dtype is DType.STRING and to is not DType.STRING:
        wide = DType.FLOAT64 if to.is_float else DType.INT64
        x = raw.add(Cast(x=x, to=to if to is DType.FLOAT32 else wide))
    if x.dtype.is_float and x.producer and to in (DType.INT64, DType.INT32):
        x = truncated(x) or x
    return Cast(
        x=x,
        to=to,
        saturate=raw.flag("saturate", True),
        round_mode=raw.choice("round_mode", "up", "down", "nearest", default="up"),
    )
