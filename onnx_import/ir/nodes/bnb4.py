"""Weights in the 4-bit formats of bitsandbytes."""

from __future__ import annotations

import math

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Role, Value, constant
from onnx_import.ir.core.quantization import Scaled
from onnx_import.ir.core.transforms import UnpackBits
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.shared.stored import are_constant, data_of, reshaped
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

FORMATS = {0: "fp4", 1: "nf4"}
LEVELS = {
    "fp4": tuple(s * x / 12 for s in (1, -1) for x in (0, 0.0625, 8, 12, 4, 6, 2, 3)),
    "nf4": (
        *(-1.0, -0.6961928, -0.52507305, -0.3949175, -0.28444138, -0.18477343),
        *(-0.091050036, 0.0, 0.0795803, 0.1609302, 0.2461123, 0.33791524, 0.44070983),
        *(0.562617, 0.72295684, 1.0),
    ),
}


class Bnb4Matrix(Node):
    """Blocks run through the flattened matrix, so one may span several rows."""

    packed: Value  # two codes a byte
    absmax: Value  # one a block
    shape: tuple[int, int]
    block_size: int
    format: str

    def infer(self) -> TensorType:
        return TensorType(self.absmax.dtype, self.shape)

    def floats(self) -> TensorData:
        packed, absmax = data_of(self.packed), data_of(self.absmax)
        unpacking = UnpackBits(4, math.prod(self.shape), high_first=True)
        codes = packed.reshape((1, packed.size)).then(unpacking)
        scale, levels = absmax.reshape((1, absmax.size)), LEVELS[self.format]
        return codes.then(Scaled(scale, 0, 4, self.block_size, levels)).reshape(
            self.shape
        )


class Bnb4Linear(Bnb4Matrix):
    """The matrix is constant, and [out, in]."""

    x: Value
    bias: Value | None = None

    def infer(self) -> TensorType:
        return Linear(x=self.x, weight=Value(super().infer()), transposed=True).infer()


@builder("MatMulBnb4", domain="com.microsoft")
def matmul_bnb4(raw: RawNode) -> Bnb4Linear | Linear:
    raw.ignore("training_mode")  # only onnxruntime's own gradient reads it
    rows, columns, block_size = raw.int("N"), raw.int("K"), raw.int("block_size")
    if min(rows, columns, block_size) < 1:
        raise InvalidModelError("N, K and block_size must be positive")
    if (quant_type := raw.int("quant_type")) not in FORMATS:
        raise InvalidModelError(f"quant_type must be 0 or 1, not {quant_type}")
    x, packed, absmax = raw.input(0), raw.input(1), raw.input(2)
    if packed.dtype is not DType.UINT8:
        raise InvalidModelError(f"{packed!r} must hold uint8")
    counts = -(-rows * columns // 2), -(-rows * columns // block_size)
    matrix = Bnb4Matrix(
        packed=_vector(raw, packed, counts[0]),
        absmax=_vector(raw, absmax, counts[1]),
        shape=(rows, columns),
        block_size=block_size,
        format=FORMATS[quant_type],
    )
    transposed = raw.flag("transB", True)
    if transposed and are_constant(packed, absmax):
        return Bnb4Linear(**matrix.fields(), x=x)
    return Linear(x=x, weight=raw.add(matrix), transposed=transposed)


def _vector(raw: RawNode, value: Value, count: int) -> Value:
    if value.data is None:
        return raw.op("Reshape", value, constant([count]))
    return Value.of(reshaped(value.data, (count,)), value.name, Role.BUFFER)
