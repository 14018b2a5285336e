"""Constants, and operators that fill a new tensor."""

from __future__ import annotations

import math

import numpy as np

from onnx_import.errors import InvalidModelError
from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Role, Value, constant
from onnx_import.ir.core.shapes import MAX_GENERATED, require_single
from onnx_import.ir.core.sizes import Dim, exact_quotient, is_nonnegative
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.core.weight_names import is_weight_name
from onnx_import.ir.nodes import float_sizes
from onnx_import.ir.nodes.size_list import known_shape, size_list
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder


@builder("Constant")
def constant_node(raw: RawNode) -> Value:
    forms = list(filter(raw.has, raw.schema.attributes if raw.schema else ()))
    if len(forms) != 1:
        raise InvalidModelError("it needs exactly one value attribute")
    form = forms[0]
    if form == "value" and (text := raw.attributes[form]).type == text.STRING:
        # PyTorch's exporter writes this for the arguments of ATen nodes.
        data = TensorData.of(np.array(raw.string(form), object))
    elif form in ("value", "sparse_value"):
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
        data = raw.placed(data, form, raw.output_names[0])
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
    gives_new_tensor = True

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
        return tensor_type(self.fill.dtype, known_shape(self.shape))


@builder("ConstantOfShape")
def constant_of_shape(raw: RawNode) -> Full:
    fill = raw.tensor("value", None) or TensorData.of(np.zeros((), np.float32))
    if fill.size != 1:
        raise InvalidModelError("attribute value must have one element")
    return Full(
        shape=size_list(raw, raw.input(0)),
        fill=constant(fill.read().reshape(()), fill.dtype),
    )


class Range(Node):
    gives_new_tensor = True

    start: Value
    limit: Value
    delta: Value

    def fold(self) -> Value | None:
        bounds = [value.scalar for value in self.inputs]
        if not self.start.dtype.is_integer or None in bounds:
            return None
        steps = range(*bounds)
        return None if steps[8:] else constant(list(steps), self.start.dtype)

    def length(self) -> Dim | None:
        """The number of elements, if it is certain."""
        start, limit, delta = (value.scalar for value in self.inputs)
        if delta == 0:
            raise InvalidModelError("its step cannot be 0")
        if not self.start.dtype.is_integer:
            if None in (start, limit, delta):
                return None
            is_double = self.start.dtype is DType.FLOAT64
            span = limit - start if is_double else float(np.float32(limit - start))
            if not math.isfinite(span / delta):
                raise InvalidModelError("its bounds must be finite")
            return max(math.ceil(span / delta), 0)
        if not (self.start.dims and self.limit.dims and delta):
            return None
        span = (self.limit.dims[0] - self.start.dims[0]) * (1 if delta > 0 else -1)
        if is_nonnegative(-span):
            return 0
        if not is_nonnegative(span):
            return None
        return exact_quotient(span, abs(delta)) or (span + abs(delta) - 1) // abs(delta)

    def infer(self) -> TensorType:
        return TensorType(self.start.dtype, (self.length(),))


@builder("Range")
def range_node(raw: RawNode) -> Range | Value:
    raw.ignore("stash_type")  # half types are always counted in float32
    bounds = [require_single(bound) for bound in raw.variadic()]
    whole = [
        found for v in bounds if v.dtype.is_float and (found := float_sizes.whole(v))
    ]
    if len(whole) == 3 and any(bound.sizes is not None for bound in whole):
        return raw.op("Cast", raw.op("Range", *whole), to=bounds[0].dtype)
    return Range(start=bounds[0], limit=bounds[1], delta=bounds[2])
