"""QuantizeLinear and its inverse."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Role, Value, constant
from onnx_import.ir.core.quantization import Scaled
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.packed import pack_weight
from onnx_import.ir.nodes.shared.stored import (
    Stored,
    are_constant,
    converted,
    data_of,
    is_single,
)
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


class Spread(Node):
    """Scales or zero points, per index or per block of an axis, made to broadcast."""

    takes_any_type = True

    values: Value
    x: Value
    axis: int
    block_size: int

    def infer(self) -> TensorType:
        return TensorType(self.values.dtype)


class Affine(Node):
    """`scale` and `zero_point` broadcast to the shape of `x`."""

    takes_any_type = True

    x: Value
    scale: Value
    zero_point: Value | None


class Quantize(Affine):
    to: DType  # an integer type

    def infer(self) -> TensorType:
        return TensorType(self.to, self.x.shape)


class Dequantize(Affine):
    def infer(self) -> TensorType:
        return TensorType(self.scale.dtype, self.x.shape)


class FakeQuantize(Quantize):
    """Quantize and dequantize again, with constant parameters."""

    def infer(self) -> TensorType:
        return TensorType(self.scale.dtype, self.x.shape)


class QuantizedWeight(Node):
    """Dequantizes a constant."""

    takes_any_type = True

    weight: Value
    scale: Stored
    zero_point: Stored | None

    def infer(self) -> TensorType:
        return TensorType(self.scale.data.dtype, self.weight.shape)

    def floats(self) -> TensorData:
        zero_point = self.zero_point.data if self.zero_point else 0
        step = Scaled(self.scale.data, zero_point, self.weight.dtype.bits)
        return data_of(self.weight).then(step)


class DynamicQuantize(Node):
    takes_any_type = True

    x: Value

    def infer(self) -> list[TensorType]:
        codes = TensorType(DType.UINT8, self.x.shape)
        return [codes, TensorType(self.x.dtype, ()), TensorType(DType.UINT8, ())]


@builder("DynamicQuantizeLinear")
def dynamic_quantize(raw: RawNode) -> DynamicQuantize:
    return DynamicQuantize(x=raw.input(0))


# Parameters


def parameter(raw: RawNode, value: Value, to: DType | None = None) -> Value:
    """A scale or zero point that is never trained, and 0-d if it has one element."""
    if value.data is None:
        if is_single(value) and value.rank:
            value = raw.op("Squeeze", value)
        return raw.op("Cast", value, to=to or value.dtype)
    data = converted(value.data, to or value.dtype)
    if is_single(value):
        return Value.of(data.reshape(()))
    return Value.of(data, value.name, Role.BUFFER)


class Granularity(NamedTuple):
    """Which elements share a scale, unless there is only one."""

    axis: int = 1
    block_size: int = 0

    def check(self, x: Value, values: Value) -> None:
        if is_single(values) or x.shape is None or values.static_shape is None:
            return
        axis, shape = x.axis(self.axis), list(x.shape)
        if self.block_size:
            shape[axis] = -(-shape[axis] // self.block_size)
        wanted = shape if self.block_size else [shape[axis]]
        given = values.static_shape
        fixed = ((a, b) for a, b in zip(wanted, given) if isinstance(a, int))
        if len(wanted) != len(given) or any(b not in (a, 1) for a, b in fixed):
            raise InvalidModelError(f"{values!r} does not fit axis {axis} of {x!r}")

    def align(self, raw: RawNode, x: Value, values: Value) -> Value:
        self.check(x, values)
        if values.rank == 0:
            return values
        if self.block_size or x.rank is None or values.data is None:
            return raw.add(Spread(values=values, x=x, **self._asdict()))
        shape = (values.data.size, *[1] * (x.rank - 1 - x.axis(self.axis)))
        return Value.of(values.data.reshape(shape), values.name, values.role)


PER_TENSOR = Granularity()


def _read_granularity(raw: RawNode) -> Granularity:
    granularity = Granularity(raw.int("axis", 1), raw.int("block_size", 0))
    if granularity.block_size < 0:
        raise InvalidModelError("block_size cannot be negative")
    return granularity


# Quantizing


@builder("QuantizeLinear")
def quantize_linear(raw: RawNode) -> Value:
    """Limits: divides in float32, as onnxruntime does, unless `precision` is set."""
    x, scale, zero_point = raw.input(0), raw.input(1), raw.optional(2)
    to = raw.dtype("output_dtype", zero_point.dtype if zero_point else DType.UINT8)
    if zero_point and zero_point.dtype is not to:
        raise InvalidModelError(f"its zero point {zero_point!r} must be {to}")
    granularity, saturate = _read_granularity(raw), raw.flag("saturate", True)
    precision = raw.dtype("precision", DType.FLOAT32)
    if to.is_float or precision is not DType.FLOAT32:
        scale = granularity.align(raw, x, parameter(raw, scale, precision))
        x = raw.op("Div", raw.op("Cast", x, to=precision), scale)
        scale = constant(1.0, DType.FLOAT32)
    if to.is_integer:
        return quantize(raw, x, scale, zero_point, granularity, to)
    if zero_point and to.bits < 8:  # a float8 zero point is always zero
        offset = granularity.align(raw, x, parameter(raw, zero_point, precision))
        x = raw.op("Add", x, offset)
    return raw.op("Cast", x, to=to, saturate=saturate)


def quantize(
    raw: RawNode,
    x: Value,
    scale: Value,
    zero_point: Value | None,
    granularity: Granularity = PER_TENSOR,
    to: DType = DType.UINT8,
) -> Value:
    """`to` applies where there is no zero point."""
    float_type = scale.dtype if scale.dtype.is_trainable else DType.FLOAT32
    scale = granularity.align(raw, x, parameter(raw, scale, float_type))
    if zero_point is not None:
        to = zero_point.dtype
        zero_point = granularity.align(raw, x, parameter(raw, zero_point))
    return raw.add(Quantize(x=x, scale=scale, zero_point=zero_point, to=to))


# Dequantizing


@builder("DequantizeLinear")
def dequantize_linear(raw: RawNode) -> Value:
    x, scale, zero_point = raw.input(0), raw.input(1), raw.optional(2)
    own_type = scale.dtype if scale.dtype.is_trainable else DType.FLOAT32
    to = raw.dtype("output_dtype", own_type)
    if scale.dtype is not to:
        scale = parameter(raw, scale, DType.FLOAT32)
    y = dequantize(raw, x, scale, zero_point, _read_granularity(raw))
    return raw.op("Cast", y, to=to)


def dequantize(
    raw: RawNode,
    x: Value,
    scale: Value,
    zero_point: Value | None,
    granularity: Granularity = PER_TENSOR,
) -> Value:
    if x.dtype.is_float:
        zero_point = None  # the specification has it be zero
    is_weight = are_constant(x, scale, zero_point)
    if is_weight and _packs(x, granularity):
        return _packed_weight(raw, x, scale, zero_point, granularity)
    factor = granularity.align(raw, x, parameter(raw, scale))
    offset = zero_point and granularity.align(raw, x, parameter(raw, zero_point))
    if are_constant(x, factor, offset):
        stored_offset = Stored(data_of(offset), zero_point) if offset else None
        stored_factor = Stored(data_of(factor), scale)
        return raw.add(
            QuantizedWeight(weight=x, scale=stored_factor, zero_point=stored_offset)
        )
    return raw.add(Dequantize(x=x, scale=factor, zero_point=offset))


def _packs(x: Value, granularity: Granularity) -> bool:
    is_blocked_byte = granularity.block_size and x.dtype in (DType.INT8, DType.UINT8)
    has_elements = bool(x.rank) and data_of(x).size > 0
    return has_elements and (x.dtype.bits in (2, 4) or bool(is_blocked_byte))


def _packed_weight(
    raw: RawNode,
    x: Value,
    scale: Value,
    zero_point: Value | None,
    granularity: Granularity,
) -> Value:
    for values in filter(None, (scale, zero_point)):
        granularity.check(x, values)
    matrix, order = pack_weight(x, scale, zero_point, *granularity)
    y, shape = raw.add(matrix), [x.dim(axis) for axis in order]
    y = y if list(y.shape or ()) == shape else raw.op("Reshape", y, constant(shape))
    if order == sorted(order):
        return y
    return raw.op("Transpose", y, perm=np.argsort(order).tolist())
