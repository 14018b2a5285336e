"""onnxruntime's operators on 8-bit tensors. Most are a float operator in between."""

from __future__ import annotations

import math
from collections.abc import Sequence

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.nodes import quantize as affine
from onnx_import.ir.nodes.integer import (
    dequantized,
    integer_conv,
    integer_matmul,
    requantized,
)
from onnx_import.ir.nodes.microsoft.attention import attend_packed, stacked_cache
from onnx_import.ir.nodes.microsoft.norms import embed_and_normalize
from onnx_import.ir.nodes.microsoft.operands import refuse
from onnx_import.ir.nodes.pooling import read_average_pool
from onnx_import.ir.nodes.quantize import DynamicQuantize, Granularity, parameter
from onnx_import.ir.nodes.recurrent import RecurrentLoop, add_recurrent, read_loop
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"

builder("QuantizeLinear", domain=DOMAIN)(affine.quantize_linear)
builder("DequantizeLinear", domain=DOMAIN)(affine.dequantize_linear)


def _floats(raw: RawNode, index: int) -> Value:
    """The operand at `index`, whose scale and zero point follow it."""
    x, scale = raw.input(index), raw.input(index + 1)
    return affine.dequantize(raw, x, scale, raw.optional(index + 2))


def _quantized(raw: RawNode, y: Value, index: int) -> Value:
    """The result, given the place of its scale and zero point."""
    scale, zero_point = raw.input(index), raw.optional(index + 1)
    return affine.quantize(raw, y, scale, zero_point, to=raw.input(0).dtype)


@builder("QLinearAdd", "QLinearMul", domain=DOMAIN)
def binary(raw: RawNode) -> Value:
    y = raw.op(raw.op_type.removeprefix("QLinear"), _floats(raw, 0), _floats(raw, 3))
    return _quantized(raw, y, 6)


@builder("QLinearSigmoid", domain=DOMAIN)
def sigmoid(raw: RawNode) -> Value:
    return _quantized(raw, raw.op("Sigmoid", _floats(raw, 0)), 3)


@builder("QLinearLeakyRelu", domain=DOMAIN)
def leaky_relu(raw: RawNode) -> Value:
    y = raw.op("LeakyRelu", _floats(raw, 0), alpha=raw.float("alpha", 0.01))
    return _quantized(raw, y, 3)


@builder("QLinearWhere", domain=DOMAIN)
def where(raw: RawNode) -> Value:
    y = raw.op("Where", raw.input(0), _floats(raw, 1), _floats(raw, 4))
    return affine.quantize(raw, y, raw.input(7), raw.input(8))


@builder("QLinearConcat", domain=DOMAIN)
def concat(raw: RawNode) -> Value:
    parts = [_floats(raw, index) for index in range(2, len(raw.inputs), 3)]
    y = raw.op("Concat", *parts, axis=raw.int("axis"))
    return affine.quantize(raw, y, raw.input(0), raw.input(1))


@builder("QLinearSoftmax", domain=DOMAIN)
def softmax(raw: RawNode) -> Value:
    x, axis = _floats(raw, 0), raw.int("axis", -1)
    if raw.int("opset") < 13 and axis != -1:
        rows = raw.op("Softmax", raw.op("Flatten", x, axis=axis))
        y = raw.op("Reshape", rows, raw.op("Shape", x), allowzero=1)
    else:
        y = raw.op("Softmax", x, axis=axis)
    # onnxruntime divides the range from 0 to 1 into a whole number of steps.
    steps = raw.op("Floor", raw.op("Reciprocal", parameter(raw, raw.input(3))))
    return affine.quantize(raw, y, raw.op("Reciprocal", steps), raw.input(4))


@builder("QLinearReduceMean", domain=DOMAIN)
def reduce_mean(raw: RawNode) -> Value:
    axes = constant(list(raw.ints("axes")))
    y = raw.op("ReduceMean", _floats(raw, 0), axes, keepdims=raw.int("keepdims"))
    return _quantized(raw, y, 3)


def _move_channels(raw: RawNode, x: Value, *, to_front: bool) -> Value:
    if not raw.flag("channels_last"):
        return x
    if x.rank is None:
        raise UnsupportedError("channels_last needs a known rank")
    last = x.rank - 1
    perm = [0, last, *range(1, last)] if to_front else [0, *range(2, x.rank), 1]
    return raw.op("Transpose", x, perm=perm)


@builder("QLinearAveragePool", domain=DOMAIN)
def average_pool(raw: RawNode) -> Value:
    pool = read_average_pool(raw, _move_channels(raw, _floats(raw, 0), to_front=True))
    if pool.count_include_pad:  # unlike AveragePool, it counts what overhangs too
        pool = pool.replace(window=pool.covering_window(), ceil_mode=False)
    return _quantized(raw, _move_channels(raw, raw.add(pool), to_front=False), 3)


@builder("QLinearGlobalAveragePool", domain=DOMAIN)
def global_average_pool(raw: RawNode) -> Value:
    x = _move_channels(raw, raw.input(0), to_front=True)
    if x.shape is None:
        return _quantized(raw, raw.op("GlobalAveragePool", _floats(raw, 0)), 3)
    # Means often lie halfway between two steps, so the order of roundings matters.
    one = constant(1.0, DType.FLOAT32)
    steps = raw.op("Cast", x, to=DType.INT32)
    steps = raw.op("Sub", steps, parameter(raw, raw.input(2), DType.INT32))
    sums = raw.op("ReduceSum", steps, constant(list(range(2, len(x.shape)))))
    sums = raw.op("Cast", sums, to=DType.FLOAT32)
    count = raw.op("Cast", constant(math.prod(x.shape[2:])), to=DType.FLOAT32)
    divisor = raw.op("Mul", parameter(raw, raw.input(3)), count)
    y = raw.op("Mul", sums, raw.op("Div", parameter(raw, raw.input(1)), divisor))
    y = affine.quantize(raw, y, one, raw.optional(4), to=x.dtype)
    return _move_channels(raw, y, to_front=False)


@builder("QLinearConv", domain=DOMAIN)
def conv(raw: RawNode) -> Value:
    x = _move_channels(raw, raw.input(0), to_front=True)
    form = integer_conv(raw, x, raw.input(3), raw.input(2), raw.input(5))
    scales = raw.input(1), raw.input(4), raw.input(6)
    y = requantized(raw, form, *scales, raw.input(7), raw.optional(8))
    return _move_channels(raw, y, to_front=False)


@builder("QGemm", domain=DOMAIN)
def gemm(raw: RawNode) -> Value:
    x, scale, bias = raw.input(0), raw.input(1), raw.optional(6)
    if raw.flag("transA"):
        x = raw.op("Transpose", x, perm=(1, 0))
    if (alpha := raw.float("alpha", 1.0)) != 1:
        scale = raw.op("Mul", constant(alpha, scale.dtype), parameter(raw, scale))
    form = integer_matmul(raw, x, raw.input(3), raw.input(2), raw.input(5))
    form = form.replace(transposed=raw.flag("transB"))
    output_scale, zero_point = raw.optional(7), raw.optional(8)
    if zero_point is None:  # the result is float, but still in steps of any scale
        y = dequantized(raw, form, scale, raw.input(4), bias)
        return raw.op("Div", y, parameter(raw, output_scale)) if output_scale else y
    output_scale = output_scale or constant(1.0, DType.FLOAT32)
    return requantized(raw, form, scale, raw.input(4), output_scale, zero_point, bias)


def _float_linear(
    raw: RawNode,
    operands: Sequence[Value | None],
    scales: Sequence[Value],
    bias: Value | None,
) -> Value:
    """`operands` are those of MatMulInteger."""
    form = integer_matmul(raw, *operands)  # type: ignore[arg-type]
    y = raw.op("Cast", dequantized(raw, form, *scales), to=scales[1].dtype)
    return y if bias is None else raw.op("Add", y, bias)


@builder("MatMulIntegerToFloat", domain=DOMAIN)
def matmul_integer_to_float(raw: RawNode) -> Value:
    operands = raw.input(0), raw.input(1), raw.optional(4), raw.optional(5)
    return _float_linear(raw, operands, (raw.input(2), raw.input(3)), raw.optional(6))


@builder("DynamicQuantizeMatMul", domain=DOMAIN)
def dynamic_quantize_matmul(raw: RawNode) -> Value:
    x, scale, zero_point = raw.owner.add(DynamicQuantize(x=raw.input(0)), raw.origin)
    operands = x, raw.input(1), zero_point, raw.optional(3)
    return _float_linear(raw, operands, (scale, raw.input(2)), raw.optional(4))


@builder("QAttention", domain=DOMAIN)
def attention(raw: RawNode) -> list[Value | None]:
    """Limits: no shared cache buffer."""
    refuse(raw, "past_present_share_buffer")
    operands = raw.input(0), raw.input(1), raw.optional(6), raw.optional(7)
    packed = _float_linear(raw, operands, (raw.input(3), raw.input(4)), raw.input(2))
    cache = stacked_cache(raw, raw.optional(8))
    return attend_packed(raw, packed, raw.optional(5), cache, None)


@builder("QEmbedLayerNormalization", domain=DOMAIN)
def embed_layer_norm(raw: RawNode) -> list[Value]:
    def weight(index: int) -> Value:
        """The five scales follow the five weights and the mask, then the zero points."""
        scale, zero_point = raw.input(index + 6), raw.input(index + 11)
        return affine.dequantize(raw, raw.input(index), scale, zero_point)

    segments = weight(4) if raw.optional(1) else None
    tables = weight(2), weight(3), segments
    return embed_and_normalize(raw, tables, weight(5), weight(6))


class QuantizedLSTM(RecurrentLoop):
    """Rounds the hidden state to 8 bits before each step's product."""


@builder("DynamicQuantizeLSTM", domain=DOMAIN)
def dynamic_quantize_lstm(raw: RawNode) -> list[Value]:
    """Limits: with `sequence_lens`, the padding counts towards the quantized ranges, so
    results can differ from onnxruntime's by a rounding step.
    """

    def weight(index: int, scale: Value, zero_point: Value) -> Value:
        codes = raw.input(index)  # [direction, input, gate]
        granularity = Granularity(0)
        if scale.rank == 2:  # one block per gate
            granularity = Granularity(1, codes.dim(1))  # type: ignore[arg-type]
            scale, zero_point = (with_middle_axis(v) for v in (scale, zero_point))
        floats = affine.dequantize(raw, codes, scale, zero_point, granularity)
        return raw.op("Transpose", floats, perm=(0, 2, 1))

    def with_middle_axis(value: Value) -> Value:
        if value.data is None:
            return raw.op("Unsqueeze", value, constant([1]))
        directions, gates = value.data.shape
        return Value.of(value.data.reshape((directions, 1, gates)), value.name)

    if not all(raw.input(index).static_shape for index in (1, 2)):
        raise UnsupportedError("the shapes of its weights are not fixed")
    x = raw.owner.add(DynamicQuantize(x=raw.input(0)), raw.origin)
    raw.inputs = [
        affine.dequantize(raw, *x),  # type: ignore[arg-type]
        weight(1, raw.input(8), raw.input(9)),
        weight(2, raw.input(10), raw.input(11)),
        *map(raw.optional, range(3, 8)),
    ]
    raw.op_type = "LSTM"  # what is left has that operator's inputs and attributes
    return add_recurrent(raw, QuantizedLSTM(**read_loop(raw).fields()))
