"""Weights of few bits that stay packed."""

from __future__ import annotations

import math

from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.quantization import Scaled
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.shared.stored import (
    Stored,
    broadcast_to,
    data_of,
    is_single,
    shifted,
)


class PackedMatrix(Node):
    """Dequantizes a constant matrix that has a scale for each block of each row."""

    codes: Stored  # one element each: unsigned integers, or 4-bit floats
    scale: Stored
    zero_point: Stored | None  # None is the middle of the range
    bits: int
    block_size: int

    def infer(self) -> TensorType:
        return TensorType(self.scale.data.dtype, self.codes.data.shape)

    def floats(self) -> TensorData:
        codes = self.codes.data
        middle = 0 if codes.dtype.is_float else 2 ** (self.bits - 1)
        zero_point = self.zero_point.data if self.zero_point else middle
        return codes.then(
            Scaled(self.scale.data, zero_point, self.bits, self.block_size)
        )


class PackedLinear(PackedMatrix):
    """The matrix is [out, in]."""

    x: Value
    bias: Value | None = None
    may_round: bool = False  # the file allows a product in bfloat16, or in less

    def infer(self) -> TensorType:
        return Linear(x=self.x, weight=Value(super().infer()), transposed=True).infer()


class PackedEmbedding(PackedMatrix):
    indices: Value

    def infer(self) -> TensorType:
        shape, width = self.indices.shape, self.codes.data.shape[1]
        dtype = self.scale.data.dtype
        return TensorType(dtype, None if shape is None else (*shape, width))


def pack_weight(
    x: Value, scale: Value, zero_point: Value | None, axis: int, block_size: int
) -> tuple[PackedMatrix, list[int]]:
    """A constant as a matrix, and the order in which that holds its axes."""
    shape = data_of(x).shape
    is_whole = is_single(scale)
    block_size = 0 if is_whole else block_size
    axis = 0 if is_whole else x.axis(axis)
    others = [other for other in range(len(shape)) if other != axis]
    # Blocks run along the rows. Otherwise a row is all that shares a scale.
    order = [*others, axis] if block_size else [axis, *others]
    rows = math.prod(shape[other] for other in others) if block_size else shape[axis]
    rows = 1 if is_whole and not others else rows
    columns = math.prod(shape) // rows
    blocks = -(-columns // (block_size or columns))

    def as_matrix(data: TensorData, width: int) -> TensorData:
        data = data if order == sorted(order) else data.transpose(tuple(order))
        return data.reshape((rows, width))

    def per_block(value: Value) -> TensorData:
        data = data_of(value)
        if is_single(value) or not block_size:
            return broadcast_to(data.reshape((data.size, 1)), (rows, blocks))
        whole = (*shape[:axis], blocks, *shape[axis + 1 :])
        return as_matrix(broadcast_to(data, whole), blocks)

    codes, offsets = as_matrix(data_of(x), columns), None
    if x.dtype.is_integer:
        shift = 0 if x.dtype.is_unsigned else 2 ** (x.dtype.bits - 1)
        codes = shifted(codes, shift, DType.UINT8)
        if zero_point or not shift:
            zeros = per_block(zero_point or constant(0, DType.UINT8))
            offsets = Stored(shifted(zeros, shift, DType.UINT8), zero_point)
    matrix = PackedMatrix(
        codes=Stored(codes, x),
        scale=Stored(per_block(scale), scale),
        zero_point=offsets,
        bits=x.dtype.bits,
        block_size=block_size or columns,
    )
    return matrix, order
