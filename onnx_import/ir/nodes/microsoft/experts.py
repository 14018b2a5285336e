"""The linear layers of a mixture of experts, in each form that their weights take."""

from __future__ import annotations

from typing import NamedTuple

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.sizes import Dim
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.microsoft.blocks import (
    dequantize_blocks,
    packed_matrix,
    stored_codes,
)
from onnx_import.ir.nodes.microsoft.cutlass import in_plain_order
from onnx_import.ir.nodes.microsoft.gates import trained
from onnx_import.ir.nodes.microsoft.narrow_floats import stored_as
from onnx_import.ir.nodes.microsoft.operands import fixed
from onnx_import.ir.nodes.packed import PackedMatrix
from onnx_import.ir.nodes.shared.stored import Stored, are_constant
from onnx_import.ir.reader.raw import RawNode

FLOAT4_FORMATS = {"fp4": (32, DType.FLOAT8E8M0), "nvfp4": (16, DType.FLOAT8E4M3FN)}


class ExpertLinear(Node):
    """From [..., k or 1, in] to [..., k, out], by the matrices of `chosen` [..., k]."""

    x: Value
    chosen: Value
    weight: Value
    bias: Value | None

    def infer(self) -> TensorType:
        return _result(self.x, self.chosen, self.weight.dim(1))


class PackedExpertLinear(PackedMatrix):
    """The matrices of the experts lie one below the other."""

    x: Value
    chosen: Value
    bias: Stored | None
    experts: int

    def infer(self) -> TensorType:
        return _result(self.x, self.chosen, self.codes.data.shape[0] // self.experts)


class Float4ExpertLinear(Node):
    x: Value
    chosen: Value
    packed: Stored  # [experts, in, out / 2]
    scale: Stored  # [experts, out, blocks]
    global_scale: Stored
    bias: Stored | None

    def infer(self) -> TensorType:
        return _result(self.x, self.chosen, self.scale.data.shape[1])


def _result(x: Value, chosen: Value, width: Dim) -> TensorType:
    return TensorType(x.dtype, chosen.shape and (*chosen.shape, width))


class Projection(NamedTuple):
    """The operands of one of the layers fc1, fc2 and fc3."""

    weight: Value
    bias: Value | None
    bits: int = 0  # 0 for floats
    scale: Value | None = None
    zeros: Value | None = None
    global_scale: Value | None = None

    @property
    def experts(self) -> int:
        return fixed(self.weight.dim(0))

    def rows(self, columns: int) -> int:
        """Older files declare a matrix with its sizes swapped, so only its size counts."""
        size = fixed(self.weight.dim(1)) * fixed(self.weight.dim(2))
        size = size * 8 // self.bits if self.bits else size
        if not size or size % columns:
            raise InvalidModelError(f"{self.weight!r} does not take {columns} features")
        return size // columns

    def stored_bias(self, rows: int, dtype: DType) -> Stored | None:
        return stored_as(self.bias, (self.experts, rows), dtype) if self.bias else None


def float_experts(raw: RawNode, layer: Projection, x: Value, chosen: Value) -> Value:
    columns, weight = fixed(x.dim(-1)), layer.weight
    shape = (layer.experts, layer.rows(columns), columns)
    if weight.shape != shape:
        weight = raw.op("Reshape", weight, constant(shape))
    bias = layer.bias and trained(layer.bias)
    if bias and bias.static_shape not in (None, shape[:2]):
        raise InvalidModelError(f"{bias!r} does not fit {layer.weight!r}")
    return raw.add(ExpertLinear(x=x, chosen=chosen, weight=weight, bias=bias))


def integer_experts(
    raw: RawNode, layer: Projection, x: Value, chosen: Value, *, is_prepacked: bool
) -> Value:
    weight, bias, bits, scale, zeros, _ = layer
    if scale is None:
        raise InvalidModelError(f"{weight!r} has no scales")
    columns, experts = fixed(x.dim(-1)), layer.experts
    rows, block_size = layer.rows(columns), raw.int("block_size", 0)
    by_row = block_size < 1 or scale.rank == 2
    block_size, shape = columns if by_row else block_size, (experts * rows, columns)
    if not are_constant(weight, bias, scale, zeros):
        if is_prepacked:
            raise UnsupportedError("prepacked weights must be constants")
        if zeros and by_row:
            raise UnsupportedError("zero points for whole rows must be constants")
        floats = dequantize_blocks(raw, (weight, scale, zeros), shape, bits, block_size)
        floats = raw.op("Reshape", floats, constant([experts, rows, columns]))
        return float_experts(raw, Projection(floats, bias), x, chosen)
    matrix = packed_matrix(
        (weight, scale, None if by_row else zeros), shape, bits, block_size
    )
    if zeros and by_row:  # an expert's zero points share their bytes
        offsets = stored_codes(zeros, experts, rows, bits).data.reshape((shape[0], 1))
        matrix = matrix.replace(zero_point=Stored(offsets, zeros))
    if is_prepacked:
        matrix = in_plain_order(matrix, interleaved=True)
    node = PackedExpertLinear(
        **matrix.fields(),
        x=x,
        chosen=chosen,
        bias=layer.stored_bias(rows, x.dtype),
        experts=experts,
    )
    return raw.add(node)


def float4_experts(
    raw: RawNode, layer: Projection, x: Value, chosen: Value, *, kind: str
) -> Value:
    if layer.scale is None or layer.global_scale is None or layer.bits != 4:
        raise InvalidModelError(f"{kind} needs 4 bits, scales and global scales")
    (block_size, scale_type), experts = FLOAT4_FORMATS[kind], layer.experts
    rows = layer.rows(columns := fixed(x.dim(-1)))
    if columns % block_size:
        raise InvalidModelError(f"{columns} features are no whole blocks of {kind}")
    blocks = (experts, rows, columns // block_size)
    node = Float4ExpertLinear(
        x=x,
        chosen=chosen,
        packed=stored_as(layer.weight, (experts, columns, rows // 2), DType.UINT8),
        scale=stored_as(layer.scale, blocks, scale_type),
        global_scale=stored_as(layer.global_scale, (experts,), DType.FLOAT32),
        bias=layer.stored_bias(rows, x.dtype),
    )
    return raw.add(node)
