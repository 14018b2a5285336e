"""Codes of few bits, packed into words."""

from __future__ import annotations

import math

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

# The elements and the bytes in a block.
GGUF_BLOCKS = {
    **{"q4_0": (32, 18), "q4_1": (32, 20), "q5_0": (32, 22), "q5_1": (32, 24)},
    **{"q8_0": (32, 34), "q8_1": (32, 36), "q1_0": (128, 18), "q2_0": (64, 18)},
    **{"q2_k": (256, 84), "q3_k": (256, 110), "q4_k": (256, 144)},
    **{"q5_k": (256, 176), "q6_k": (256, 210), "q8_k": (256, 292)},
    **{"iq4_nl": (32, 18), "iq4_xs": (256, 136), "tq1_0": (256, 54)},
    **{"tq2_0": (256, 66), "mxfp4": (32, 17), "nvfp4": (64, 36)},
}


class Packing(Node):
    """Each `group_size` digits in base `radix` make one number in a stream of bits."""

    takes_any_type = True

    x: Value
    axis: int
    radix: int
    group_size: int

    def resized(self, dtype: DType, length: Dim | None) -> TensorType:
        if self.x.shape is None:
            return TensorType(dtype)
        shape: list[Dim | None] = list(self.x.shape)
        shape[self.x.axis(self.axis)] = length
        return tensor_type(dtype, shape)


class Pack(Packing):
    to: DType

    def infer(self) -> TensorType:
        count = self.x.dim(self.axis)
        if not isinstance(count, int):
            return self.resized(self.to, None)
        width = (self.radix**self.group_size - 1).bit_length()
        groups = -(-count // self.group_size)
        return self.resized(self.to, -(-groups * width // self.to.bits))


class Unpack(Packing):
    count: Value

    def infer(self) -> TensorType:
        count = self.count.dims
        return self.resized(DType.UINT8, count[0] if count else None)


@builder("Pack", "Unpack")
def packing(raw: RawNode) -> Packing:
    if raw.has("bits") == raw.has("radix"):
        raise InvalidModelError("it needs either bits, or radix and group_size")
    if raw.has("bits"):
        radix, group_size = 2 ** min(raw.int("bits"), 9), 1
    else:
        radix, group_size = raw.int("radix"), raw.int("group_size")
    if not (2 <= radix <= 256 and 0 < group_size < 63 and radix**group_size < 2**63):
        raise InvalidModelError("its codes must fit in 8 bits, and a group in 63")
    x, axis = raw.input(0), raw.int("axis")
    if raw.op_type == "Unpack":
        count = raw.input(1)
        return Unpack(x=x, axis=axis, radix=radix, group_size=group_size, count=count)
    to = raw.dtype("output_type")
    return Pack(x=x, axis=axis, radix=radix, group_size=group_size, to=to)


class DecodeBlocks(Node):
    takes_any_type = True

    x: Value
    format: str
    shape: tuple[int, ...]
    to: DType

    def infer(self) -> TensorType:
        return TensorType(self.to, self.shape)


@builder("DequantizePacked")
def dequantize_packed(raw: RawNode) -> DecodeBlocks:
    """Limits: not the formats that need a codebook, which are iq1, iq2 and iq3."""
    x, shape = raw.input(0), raw.ints("shape")
    name = raw.choice("format", *(f"gguf:{name}" for name in GGUF_BLOCKS))[5:]
    elements, size = GGUF_BLOCKS[name]
    length = math.prod(shape) // elements * size
    if (
        min(shape, default=-1) < 0
        or shape[-1] % elements
        or x.static_shape not in (None, (length,))
    ):
        raise InvalidModelError(f"{x!r} does not hold a {name} tensor of shape {shape}")
    return DecodeBlocks(x=x, format=name, shape=shape, to=raw.dtype("output_dtype"))
