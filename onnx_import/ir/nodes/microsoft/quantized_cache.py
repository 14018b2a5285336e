"""Keys and values that a cache holds in 8 or 4 bits."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Role, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.quantize import parameter
from onnx_import.ir.reader.raw import RawNode

# From a cache and new rows, what attention reads and what the next step gets.
Write: TypeAlias = Callable[[Value, Value], tuple[Value, Value]]
CACHE_TYPES = (DType.INT8, DType.UINT8, DType.FLOAT8E4M3FN)


class QuantizeForCache(Node):
    """Gives the codes, and the floats that they stand for. uint8 holds two codes."""

    takes_any_type = True

    x: Value
    scale: Value
    to: DType

    def infer(self) -> list[TensorType]:
        assert self.x.shape is not None
        *outer, size = self.x.shape
        width = size // 2 if self.to is DType.UINT8 else size
        return [
            TensorType(self.to, (*outer, width)),
            TensorType(self.x.dtype, self.x.shape),
        ]


class DequantizeCache(Node):
    takes_any_type = True

    codes: Value
    scale: Value
    like: Value

    def infer(self) -> TensorType:
        shape = self.codes.shape
        return TensorType(self.like.dtype, shape and (*shape[:-1], self.like.dim(-1)))


def cache_scale(raw: RawNode, side: str, index: int, shape: list[int]) -> Value | None:
    """The scale of the keys ("k") or values ("v"), with `shape` if it is by channel."""
    modes = ("NONE", "PER_TENSOR", "PER_CHANNEL")
    mode = raw.choice(f"{side}_quant_type", *modes, default="NONE")
    if mode == "NONE":
        raw.optional(index)  # has no effect
        return None
    scale = raw.input(index)
    if scale.data is not None:
        scale.role = Role.BUFFER
    if mode == "PER_TENSOR":
        return parameter(raw, scale)
    return raw.op("Reshape", scale, constant(shape))


def write_scaled(
    raw: RawNode, write: Write, past: Value, new: Value, scale: Value | None
) -> tuple[Value, Value]:
    """`write`, for a cache that is quantized if it has a scale."""
    if scale is None:
        return write(past, new)
    if past.dtype not in CACHE_TYPES:
        raise InvalidModelError(f"{past!r} cannot be a quantized cache")
    node = QuantizeForCache(x=new, scale=scale, to=past.dtype)
    codes, rounded = raw.owner.add(node, raw.origin)
    floats = raw.add(DequantizeCache(codes=past, scale=scale, like=new))
    # Attention reads the new rows as floats, so that gradients reach them.
    return write(floats, rounded)[0], write(past, codes)[1]
