"""Products and convolutions of quantized tensors."""

from __future__ import annotations

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType, tensor_type
from onnx_import.ir.nodes.conv import conv_shape, read_conv_window, read_groups
from onnx_import.ir.nodes.matmul import Linear, MatMul
from onnx_import.ir.nodes.quantize import Granularity, parameter, quantize
from onnx_import.ir.nodes.shared.stored import are_constant, is_single
from onnx_import.ir.nodes.shared.windows import Window
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

BYTES = (DType.INT8, DType.UINT8)


class IntegerProduct(Node):
    """The int32 sums of `x - zero_point` times `weight - weight_zero_point`."""

    takes_any_type = True

    x: Value
    weight: Value
    zero_point: Value | None = None
    weight_zero_point: Value | None = None

    def output_channels(self) -> int | None:
        """Their number, if the weight is a constant that a layer can hold."""
        raise NotImplementedError

    def has_fixed_weights(self, scale: Value) -> bool:
        """Whether the weight's parameters are constants, one each or one a channel."""
        channels, zero_point = self.output_channels(), self.weight_zero_point
        return (
            channels is not None
            and self.weight.dtype in BYTES
            and are_constant(self.weight, scale, zero_point)
            and all(
                value is None or value.shape in ((), (1,), (channels,))
                for value in (scale, zero_point)
            )
        )


class IntegerMatMul(IntegerProduct):
    transposed: bool = False  # the weight is [out, in]

    def output_channels(self) -> int | None:
        shape = self.weight.static_shape
        return shape[0 if self.transposed else 1] if shape and len(shape) == 2 else None

    def infer(self) -> TensorType:
        if self.transposed:
            product = Linear(x=self.x, weight=self.weight, transposed=True).infer()
        else:
            product = MatMul(a=self.x, b=self.weight).infer()
        return TensorType(DType.INT32, product.shape)


class IntegerConv(IntegerProduct):
    window: Window
    groups: int

    def output_channels(self) -> int | None:
        shape = self.weight.static_shape
        return shape[0] if shape else None

    def infer(self) -> TensorType:
        shape = conv_shape(self.x, self.weight, self.window, self.groups)
        return tensor_type(DType.INT32, shape)


class QuantizedLayer(Node):
    """`form`, with constant weights, applied to `x`. Only `x` is computed."""

    takes_any_type = True

    x: Value
    form: IntegerProduct
    weight_scale: Value
    bias: Value | None = None


class DynamicLayer(QuantizedLayer):
    """Floats in and out: the input is quantized by its own range."""

    whole_bias: bool = False  # rounded down to a multiple of the sums' scale

    def infer(self) -> TensorType:
        sums = self.form.replace(x=self.x).infer()
        assert isinstance(sums, TensorType)
        return TensorType(self.x.dtype, sums.shape)


class WeightOnlyLayer(DynamicLayer):
    """Floats in and out, with the input as it is."""


class StaticLayer(QuantizedLayer):
    """Integers in and out."""

    input_scale: Value
    output_scale: Value
    output_zero_point: Value

    def infer(self) -> TensorType:
        sums = self.form.infer()
        assert isinstance(sums, TensorType)
        return TensorType(self.output_zero_point.dtype, sums.shape)


def _per_row(raw: RawNode, values: Value, x: Value, to: DType | None = None) -> Value:
    """A vector that belongs to a left operand has one element for each row."""
    values = parameter(raw, values, to)
    if values.rank == 1 and x.rank != 1:
        return raw.op("Unsqueeze", values, constant([1]))
    return values


def integer_matmul(
    raw: RawNode,
    x: Value,
    weight: Value,
    zero_point: Value | None,
    weight_zero_point: Value | None,
) -> IntegerMatMul:
    return IntegerMatMul(
        x=x,
        weight=weight,
        zero_point=zero_point and _per_row(raw, zero_point, x),
        weight_zero_point=weight_zero_point,
    )


def integer_conv(
    raw: RawNode,
    x: Value,
    weight: Value,
    zero_point: Value | None,
    weight_zero_point: Value | None,
) -> IntegerConv:
    return IntegerConv(
        x=x,
        weight=weight,
        zero_point=zero_point and parameter(raw, zero_point),
        weight_zero_point=weight_zero_point,
        window=read_conv_window(raw, x, weight),
        groups=read_groups(raw, weight),
    )


@builder("MatMulInteger", "ConvInteger")
def integer_product(raw: RawNode) -> IntegerProduct:
    build = integer_conv if raw.op_type == "ConvInteger" else integer_matmul
    return build(raw, raw.input(0), raw.input(1), raw.optional(2), raw.optional(3))


@builder("QLinearMatMul", "QLinearConv")
def quantized_product(raw: RawNode) -> Value:
    build = integer_conv if raw.op_type == "QLinearConv" else integer_matmul
    form = build(raw, raw.input(0), raw.input(3), raw.input(2), raw.input(5))
    scales = raw.input(1), raw.input(4), raw.input(6)
    return requantized(raw, form, *scales, raw.input(7), raw.optional(8))


def requantized(
    raw: RawNode,
    form: IntegerProduct,
    input_scale: Value,
    weight_scale: Value,
    output_scale: Value,
    output_zero_point: Value,
    bias: Value | None,
) -> Value:
    """The product, with an int32 bias, in the output's quantization."""
    singles = [input_scale, form.zero_point, output_scale, output_zero_point]
    if (
        form.has_fixed_weights(weight_scale)
        and output_zero_point.dtype in BYTES
        and are_constant(*singles, bias)
        and all(value is None or is_single(value) for value in singles)
        and (bias is None or bias.shape == (form.output_channels(),))
    ):
        layer = StaticLayer(
            x=form.x,
            form=form,
            weight_scale=weight_scale,
            bias=bias,
            input_scale=input_scale,
            output_scale=output_scale,
            output_zero_point=output_zero_point,
        )
        return raw.add(layer)
    if form.x.dtype.is_float or form.weight.dtype.is_float:
        sums = _float_product(raw, form)
    else:
        sums = _sums(raw, form, bias)
    factor = raw.op(
        "Div",
        _scale_product(raw, form, _per_row(raw, input_scale, form.x), weight_scale),
        _per_row(raw, output_scale, form.x, DType.FLOAT32),
    )
    y = raw.op("Mul", sums, factor)
    if output_zero_point.dtype.is_float:
        return raw.op("Cast", y, to=output_zero_point.dtype)
    one = constant(1.0, DType.FLOAT32)
    return quantize(raw, y, one, output_zero_point, Granularity(-2))


def dequantized(
    raw: RawNode,
    form: IntegerProduct,
    input_scale: Value,
    weight_scale: Value,
    bias: Value | None = None,
) -> Value:
    """The product, with an int32 bias, in float32. Both scales broadcast over it."""
    factor = _scale_product(raw, form, input_scale, weight_scale)
    return raw.op("Mul", _sums(raw, form, bias), factor)


def _per_channel(raw: RawNode, form: IntegerProduct, values: Value) -> Value:
    if isinstance(form, IntegerConv) and values.rank != 0:
        return raw.op("Reshape", values, constant([-1] + [1] * form.window.rank))
    return values


def _sums(raw: RawNode, form: IntegerProduct, bias: Value | None) -> Value:
    sums = raw.add(form)
    if bias is not None:
        sums = raw.op("Add", sums, _per_channel(raw, form, bias))
    return raw.op("Cast", sums, to=DType.FLOAT32)


def _float_product(raw: RawNode, form: IntegerProduct) -> Value:
    """For float8 operands, whose zero points are zero."""

    def centered(x: Value, zero_point: Value | None) -> Value:
        real = raw.op("Cast", x, to=DType.FLOAT32)
        if zero_point is None or x.dtype.is_float:
            return real
        return raw.op("Sub", real, parameter(raw, zero_point, DType.FLOAT32))

    a = centered(form.x, form.zero_point)
    return raw.add(MatMul(a=a, b=centered(form.weight, form.weight_zero_point)))


def _scale_product(
    raw: RawNode, form: IntegerProduct, input_scale: Value, weight_scale: Value
) -> Value:
    return raw.op(
        "Mul",
        parameter(raw, input_scale, DType.FLOAT32),
        _per_channel(raw, form, parameter(raw, weight_scale, DType.FLOAT32)),
    )
