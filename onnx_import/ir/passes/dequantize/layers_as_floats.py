"""Quantized weights as floats, in the layers that they were made from."""

from __future__ import annotations

import dataclasses
import re

from onnx_import.ir.core.data import TensorData
from onnx_import.ir.core.graph import Node, Reading, Role, Value
from onnx_import.ir.core.quantization import Rounded, Scaled
from onnx_import.ir.core.weight_names import is_weight_name
from onnx_import.ir.nodes.bnb4 import Bnb4Linear, Bnb4Matrix
from onnx_import.ir.nodes.conv import Conv, ConvTranspose
from onnx_import.ir.nodes.integer import (
    DynamicLayer,
    IntegerConv,
    IntegerMatMul,
    QuantizedLayer,
    StaticLayer,
)
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.packed import PackedEmbedding, PackedLinear, PackedMatrix
from onnx_import.ir.nodes.quantize import (
    Dequantize,
    FakeQuantize,
    Quantize,
    QuantizedWeight,
)
from onnx_import.ir.nodes.shared.stored import are_constant, converted, data_of
from onnx_import.ir.nodes.slicing import Gather
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()
_SUFFIX = re.compile(r"_(quantized|Bnb4|Q\d\w*)$")


def float_constant(rewriter: Rewriter, codes: Value | None, data: TensorData) -> Value:
    """The floats that `codes` stand for. Two layers that share codes share them."""
    name = _SUFFIX.sub("", codes.name) if codes else ""
    role = Role.PARAMETER if is_weight_name(name) else Role.UNKNOWN
    value = Value.of(data, name, role if data.shape else Role.CONSTANT)
    if not data.lineages:
        return value
    step = next(step for step in data.steps if isinstance(step, Scaled | Rounded))
    scale = step.scale.shape, step.scale.read().tobytes()
    key = data.lineages[0].source, tuple(map(str, data.steps)), scale
    return Reading(rewriter.seen.setdefault(key, value), data)


@RULES.on(QuantizedWeight)
def float_weight(node: QuantizedWeight, rewriter: Rewriter) -> Replacement:
    return float_constant(rewriter, node.weight, node.floats())


@RULES.on(FakeQuantize)
def rounded_weight(node: FakeQuantize, rewriter: Rewriter) -> Replacement:
    if node.x.data is None:
        return None
    step = Rounded(data_of(node.scale), _zeros(node.zero_point), node.to)
    return float_constant(rewriter, node.x, node.x.data.then(step))


@RULES.on(PackedMatrix)
def unpacked_weight(node: PackedMatrix, rewriter: Rewriter) -> Replacement:
    matrix = float_constant(rewriter, node.codes.source, node.floats())
    if isinstance(node, PackedLinear):
        return Linear(x=node.x, weight=matrix, bias=_vector(node.bias), transposed=True)
    if isinstance(node, PackedEmbedding):
        return Gather(x=matrix, indices=node.indices, axis=0)
    return matrix


@RULES.on(Bnb4Matrix)
def levels_as_floats(node: Bnb4Matrix, rewriter: Rewriter) -> Replacement:
    if not are_constant(node.packed, node.absmax):
        return None
    matrix = float_constant(rewriter, node.packed, node.floats())
    if isinstance(node, Bnb4Linear):
        return Linear(x=node.x, weight=matrix, bias=_vector(node.bias), transposed=True)
    return matrix


@RULES.on(DynamicLayer)
def float_layer(node: DynamicLayer, rewriter: Rewriter) -> Replacement:
    return _layer(node, node.x, _vector(node.bias), rewriter)


@RULES.on(StaticLayer)
def layer_between_quantizers(node: StaticLayer, rewriter: Rewriter) -> Replacement:
    scale, bias = _single(node.input_scale), None
    zero_point = node.form.zero_point and _single(node.form.zero_point)
    x = rewriter.add(Dequantize(x=node.x, scale=scale, zero_point=zero_point))
    if node.bias:
        weight_scale = data_of(node.weight_scale)
        step = Scaled(data_of(scale), 0, 32, weight_scale=weight_scale, implied=True)
        bias = float_constant(rewriter, node.bias, data_of(node.bias).then(step))
    return Quantize(
        x=rewriter.add(_layer(node, x, bias, rewriter)),
        scale=_single(node.output_scale),
        zero_point=_single(node.output_zero_point),
        to=node.output.dtype,
    )


def _layer(
    node: QuantizedLayer, x: Value, bias: Value | None, rewriter: Rewriter
) -> Node:
    form = node.form
    codes, zero_point = data_of(form.weight), form.weight_zero_point
    is_last = isinstance(form, IntegerMatMul) and not form.transposed
    trailing = () if is_last else (1,) * (len(codes.shape) - 1)

    def by_channel(data: TensorData) -> TensorData:
        return data.reshape(() if data.size == 1 else (data.size, *trailing))

    scale = by_channel(converted(data_of(node.weight_scale), x.dtype))
    step = Scaled(scale, by_channel(data_of(zero_point)) if zero_point else 0, 8)
    weight = float_constant(rewriter, form.weight, codes.then(step))
    if isinstance(form, IntegerConv):
        return Conv(
            x=x, weight=weight, bias=bias, window=form.window, groups=form.groups
        )
    return Linear(x=x, weight=weight, bias=bias, transposed=not is_last)


@RULES.on(Conv, ConvTranspose, Linear)
def bias_follows_weight(
    node: Conv | ConvTranspose | Linear, rewriter: Rewriter
) -> Replacement:
    """Runtimes add an int32 bias to the sums as it is, whatever scale it comes with."""
    weight, bias = _scaling(node.weight), _scaling(node.bias)
    if not (node.bias and weight and bias) or bias.bits != 32 or bias.weight_scale:
        return None
    if bias.scale.size != weight.scale.size:
        return None
    data, linked = (
        data_of(node.bias),
        dataclasses.replace(bias, weight_scale=weight.scale),
    )
    lineages = tuple(
        each._replace(
            steps=tuple(linked if step is bias else step for step in each.steps)
        )
        for each in data.lineages
    )
    return node.replace(
        bias=Reading(node.bias, dataclasses.replace(data, lineages=lineages))
    )


def _scaling(value: Value | None) -> Scaled | None:
    steps = value.data.steps if value and value.data else ()
    return next((step for step in steps if isinstance(step, Scaled)), None)


def _zeros(zero_point: Value | None) -> TensorData | int:
    return data_of(zero_point) if zero_point else 0


def _single(value: Value) -> Value:
    return Value.of(data_of(value).reshape(()))


def _vector(bias: Value | None) -> Value | None:
    if bias is None or bias.rank == 1:
        return bias
    data = data_of(bias)
    return Value.of(data.reshape((data.size,)), bias.name, bias.role)
