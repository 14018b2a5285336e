"""Products with weights that are floats of 4 or 8 bits, as NVIDIA's checkpoints have."""

from __future__ import annotations

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.norms import add_optional
from onnx_import.ir.nodes.microsoft.operands import fixed
from onnx_import.ir.nodes.shared.stored import Stored, reshaped
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"


class Float8Linear(Node):
    x: Value
    weight: Stored
    scale: Stored
    input_scale: Stored | None
    block_size: int

    def infer(self) -> TensorType:
        return _product_type(self.x, self.weight.data.shape[0])


class Float4Linear(Node):
    x: Value
    packed: Stored
    scale: Stored
    global_scale: Stored
    block_size: int

    def infer(self) -> TensorType:
        return _product_type(self.x, self.packed.data.shape[0])


def _product_type(x: Value, width: int) -> TensorType:
    return TensorType(x.dtype, x.shape and (*x.shape[:-1], width))


def stored_as(value: Value, shape: tuple[int, ...], dtype: DType) -> Stored:
    if value.data is None:
        raise UnsupportedError(f"{value!r} must be a constant")
    if value.dtype is not dtype:
        raise InvalidModelError(f"{value!r} must be of type {dtype}")
    return Stored(reshaped(value.data, shape), value)


def _sizes(raw: RawNode, per_byte: int, block_size: int) -> tuple[int, int, int]:
    """The rows of the weight, and the bytes and blocks in each."""
    weight = raw.input(1)
    if weight.rank != 2 or block_size < 1:
        raise InvalidModelError(f"{weight!r} is no matrix with blocks of {block_size}")
    rows, width = fixed(weight.dim(0)), fixed(weight.dim(1))
    return rows, width, -(-width * per_byte // block_size)


@builder("MatMulBlockQuantizedFp8Weight", domain=DOMAIN)
def matmul_float8(raw: RawNode) -> Value:
    """Limits: the weight and the scales must be constants."""
    block_size, input_scale = raw.int("block_size", 128), raw.optional(3)
    rows, columns, blocks = _sizes(raw, 1, block_size)
    node = Float8Linear(
        x=raw.input(0),
        weight=stored_as(raw.input(1), (rows, columns), DType.FLOAT8E4M3FN),
        scale=stored_as(raw.input(2), (rows, blocks), DType.FLOAT32),
        input_scale=stored_as(input_scale, (), DType.FLOAT32) if input_scale else None,
        block_size=block_size,
    )
    return add_optional(raw, raw.add(node), raw.optional(4))


@builder("MatMulBlockQuantizedFp4Weight", domain=DOMAIN)
def matmul_float4(raw: RawNode) -> Value:
    """Limits: the weight and the scales must be constants. The input is never rounded."""
    block_size = raw.int("block_size", 16)
    rows, width, blocks = _sizes(raw, 2, block_size)
    node = Float4Linear(
        x=raw.input(0),
        packed=stored_as(raw.input(1), (rows, width), DType.UINT8),
        scale=stored_as(raw.input(2), (rows, blocks), DType.UINT8),
        global_scale=stored_as(raw.input(3), (), DType.FLOAT32),
        block_size=block_size,
    )
    return add_optional(raw, raw.add(node), raw.optional(5))
