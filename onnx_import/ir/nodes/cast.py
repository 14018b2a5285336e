"""Changes of element type."""

from __future__ import annotations

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core import sizes
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.arithmetic import SIZE_TYPES
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class Cast(Node):
    takes_any_type = True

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


class BitCast(Node):
    takes_any_type = True

    x: Value
    to: DType

    def fold(self) -> Value | None:
        return self.x if self.x.dtype is self.to else None

    def infer(self) -> TensorType:
        return TensorType(self.to, self.x.shape)


@builder("BitCast")
def bit_cast(raw: RawNode) -> BitCast:
    x, to = raw.input(0), raw.dtype("to")
    if to.bits != x.dtype.bits or to.bits == 6 or to is DType.STRING:
        raise InvalidModelError(f"the bits of {x!r} cannot be read as {to}")
    return BitCast(x=x, to=to)
