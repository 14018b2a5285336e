"""Constants, and operators that fill a new tensor."""

from __future__ import annotations

import math

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.data import TensorData
from onnx_import.ir.dtypes import DType
from onnx_import.ir.graph import Node, Role, Value, constant
from onnx_import.ir.provenance import is_weight_name
from onnx_import.ir.raw import RawNode
from onnx_import.ir.registry import builder
from onnx_import.ir.shapes import MAX_GENERATED, requested_shape
from onnx_import.ir.sizes import is_nonnegative
from onnx_import.ir.types import TensorType, tensor_type


@builder("Constant")
def constant_node(raw: RawNode) -> Value:
    forms = [name for name in raw.attributes if "value" in name]
    if len(forms) != 1:
        raise InvalidModelError("it needs exactly one value attribute")
    form = forms[0]
    if form in ("value", "sparse_value"):
        data = raw.tensor(form)
    else:
        read, dtype = {
            "value_float": (raw.float, DType.FLOAT32),
            "value_floats": (raw.floats, DType.FLOAT32),
            "value_int": (raw.int, DType.INT64),
            "value_ints": (raw.ints, DType.INT64),
            "value_string": (raw.string, DType.STRING),
            "value_strings": (raw.strings, DType.STRING),
        }[form]
        data = TensorData.of(np.array(read(form), dtype.numpy))  # type: ignore[operator]
    name = raw.output_names[0]
    return Value.of(data, name, raw.owner.provenance.role(name, data, in_node=True))


@builder("Identity")
def identity(raw: RawNode) -> Value:
    x, name = raw.input(0), raw.output_names[0]
    provenance = raw.owner.provenance
    # TorchScript stores equal weights once, and keeps the other names on Identity nodes.
    is_lost_weight = is_weight_name(name) or name.startswith("onnx::")
    is_weight = x.role is not Role.CONSTANT
    if x.data and is_weight and is_lost_weight and provenance.from_pytorch:
        return Value.of(x.data, name, provenance.role(name, x.data, in_node=False))
    return x


class Full(Node):
    shape: Value
    fill: Value  # a 0-d constant

    def fold(self) -> Value | None:
        shape, fill = self.shape.ints, self.fill.array
        if shape is None or fill is None or self.fill.dtype.is_float:
            return None
        if len(shape) > 1 or math.prod(shape) > MAX_GENERATED:
            return None
        return constant(np.full(shape, fill), self.fill.dtype)

    def infer(self) -> TensorType:
        return tensor_type(self.fill.dtype, requested_shape(self.shape))


@builder("ConstantOfShape")
def constant_of_shape(raw: RawNode) -> Full:
    fill = raw.tensor("value", None) or TensorData.of(np.zeros((), np.float32))
    if fill.size != 1:
        raise InvalidModelError("attribute value must have one element")
    return Full(shape=raw.input(0), fill=constant(fill.read().reshape(()), fill.dtype))


class Range(Node):
    start: Value
    limit: Value
    delta: Value

    def fold(self) -> Value | None:
        bounds = [value.scalar for value in self.inputs]
        if not self.start.dtype.is_integer or None in bounds:
            return None
        steps = range(*bounds)
        return constant(list(steps), self.start.dtype) if len(steps) <= 8 else None

    def infer(self) -> TensorType:
        dtype, length = self.start.dtype, None
        if dtype.is_integer:
            bounds = [value.scalar for value in self.inputs]
            start, limit = self.start.dims, self.limit.dims
            if None not in bounds:
                length = len(range(*bounds))
            elif start and limit and bounds[2] == 1:
                span = limit[0] - start[0]
                return TensorType(dtype, (span if is_nonnegative(span) else None,))
        return TensorType(dtype, (length,))


@builder("Range")
def range_node(raw: RawNode) -> Range:
    raw.ignore("stash_type")  # half types are always counted in float32
    return Range(start=raw.input(0), limit=raw.input(1), delta=raw.input(2))
