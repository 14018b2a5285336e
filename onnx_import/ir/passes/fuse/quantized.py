"""Make one layer of the operators that quantizers write for it."""

from __future__ import annotations

import math

from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Role, Value
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.bnb4 import Bnb4Linear
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.conv import Conv
from onnx_import.ir.nodes.integer import (
    DynamicLayer,
    IntegerConv,
    IntegerMatMul,
    IntegerProduct,
    WeightOnlyLayer,
)
from onnx_import.ir.nodes.matmul import MatMul
from onnx_import.ir.nodes.packed import PackedEmbedding, PackedLinear, PackedMatrix
from onnx_import.ir.nodes.quantize import (
    Dequantize,
    DynamicQuantize,
    FakeQuantize,
    Quantize,
    QuantizedWeight,
)
from onnx_import.ir.nodes.reshape import Rearrangement, Transpose
from onnx_import.ir.nodes.shared.stored import are_equal_constants, is_single
from onnx_import.ir.nodes.slicing import Gather
from onnx_import.ir.passes.pattern import Var, op, operand_orders
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules

RULES = Rules()


@RULES.on("Mul")
def dynamic_layer(node: Binary, rewriter: Rewriter) -> Replacement:
    """`float(product(codes, weight)) * (scale * weight_scale)`, after DynamicQuantize."""
    for sums, factor in ((node.a, node.b), (node.b, node.a)):
        cast = rewriter.private(sums)
        form = rewriter.private(cast.x) if isinstance(cast, Cast) else None
        form, bias = _without_whole_bias(form, factor, rewriter)
        if not isinstance(form, IntegerProduct):
            continue
        source, scales = form.x.producer, factor.producer
        if not (isinstance(source, DynamicQuantize) and isinstance(scales, Binary)):
            continue
        codes, scale, zero_point = source.outputs
        weight_scale = scales.b if scales.a is scale else scales.a
        if (
            scales.op == "Mul"
            and scale in scales.inputs
            and (form.x, form.zero_point) == (codes, zero_point)
            and form.has_fixed_weights(weight_scale)
            # A vector would broadcast over a convolution's width, not its channels.
            and (is_single(weight_scale) or not isinstance(form, IntegerConv))
        ):
            rewriter.absorb([form])
            return DynamicLayer(
                x=source.x,
                form=form,
                weight_scale=weight_scale,
                bias=bias,
                whole_bias=bias is not None,
            )
    return None


_steps = op(Cast, op("Floor", op("Div", Var("bias"), Var("scale"))))


def _without_whole_bias(
    total: Node | None, scale: Value, rewriter: Rewriter
) -> tuple[Node | None, Value | None]:
    """Old quantizers add `int(floor(bias / scale))` to a convolution's sums."""
    if isinstance(total, Binary) and total.op == "Add":
        for sums, addend in operand_orders(total):
            conv = rewriter.private(sums)
            if not isinstance(conv, IntegerConv):
                continue
            channels = conv.output_channels()
            if addend.shape != (1, channels, *[1] * conv.window.rank):
                continue
            if not isinstance(column := addend.producer, Rearrangement):
                continue
            for found in _steps.match(column.x, {"scale": scale}):
                if found["bias"].data and found["bias"].shape == (channels,):
                    return conv, found["bias"]
    return total, None


@RULES.on(Dequantize)
def round_trip(node: Dequantize, rewriter: Rewriter) -> Replacement:
    source = rewriter.private(node.x)
    if type(source) is not Quantize or source.x.dtype is not node.scale.dtype:
        return None
    pairs = (source.scale, node.scale), (source.zero_point, node.zero_point)
    if not all(are_equal_constants(*pair) for pair in pairs):
        return None
    return FakeQuantize(**source.fields())


def _weight_only(
    form: IntegerProduct, stored: QuantizedWeight, output_axis: int
) -> WeightOnlyLayer | None:
    """`form` still has the float weight, which `stored` computes."""
    scale, zeros = stored.scale, stored.zero_point
    trailing = len(stored.weight.shape or ()) - 1 - output_axis
    per_channel = (stored.weight.dim(output_axis), *[1] * trailing)
    if any(
        part and part.data.shape not in ((), per_channel) for part in (scale, zeros)
    ):
        return None
    zero_point = zeros.source if zeros else None
    form = form.replace(weight=stored.weight, weight_zero_point=zero_point)
    assert scale.source is not None
    if form.x.dtype is not DType.FLOAT32 or not form.has_fixed_weights(scale.source):
        return None
    return WeightOnlyLayer(x=form.x, form=form, weight_scale=scale.source)


@RULES.on(Conv)
def weight_only_conv(node: Conv, rewriter: Rewriter) -> Replacement:
    stored, bias = rewriter.private(node.weight), node.bias and _bias_behind(node.bias)
    if not isinstance(stored, QuantizedWeight) or (node.bias and not bias):
        return None
    form = IntegerConv(
        x=node.x, weight=node.weight, window=node.window, groups=node.groups
    )
    layer = _weight_only(form, stored, 0)
    return layer and layer.replace(bias=bias)


@RULES.on(MatMul)
def weight_only_linear(node: MatMul, rewriter: Rewriter) -> Replacement:
    stored, transposed = rewriter.private(node.b), False
    if isinstance(stored, Transpose) and stored.perm == (1, 0):
        stored, transposed = rewriter.private(stored.x), True
    if not isinstance(stored, QuantizedWeight) or stored.weight.rank != 2:
        return None
    form = IntegerMatMul(x=node.a, weight=node.b, transposed=transposed)
    return _weight_only(form, stored, 0 if transposed else 1)


def _bias_behind(value: Value) -> Value | None:
    """The constant that `value` reshapes or dequantizes, as floats."""
    node = value.producer
    if not isinstance(node, QuantizedWeight):
        source = node.x if isinstance(node, Rearrangement) else value
        return source if source.data is not None else None
    return Value.of(node.floats(), node.weight.name, Role.PARAMETER)


@RULES.on("Add")
def layer_bias(node: Binary, rewriter: Rewriter) -> Replacement:
    for product, addend in ((node.a, node.b), (node.b, node.a)):
        layer = rewriter.local(product)
        if (
            not isinstance(layer, DynamicLayer | PackedLinear | Bnb4Linear)
            or layer.bias
        ):
            continue
        form = layer.form if isinstance(layer, DynamicLayer) else None
        spatial = form.window.rank if isinstance(form, IntegerConv) else 0
        wanted = (product.dim(-1 - spatial), *[1] * spatial)
        shape = addend.static_shape
        if (
            not shape
            or shape[-len(wanted) :] != wanted
            or math.prod(shape) != wanted[0]
        ):
            continue
        if len(shape) <= (product.rank or 1) and (bias := _bias_behind(addend)):
            rewriter.absorb([layer])
            return layer.replace(bias=bias)
    return None


def _integer_matrix(value: Value) -> PackedMatrix | None:
    matrix = value.producer
    is_plain = type(matrix) is PackedMatrix and matrix.codes.data.dtype.is_integer
    return matrix if is_plain else None  # type: ignore[return-value]


@RULES.on(MatMul)
def packed_linear(node: MatMul, rewriter: Rewriter) -> Replacement:
    turn = rewriter.private(node.b)
    if not isinstance(turn, Transpose) or rewriter.reads[turn.x] != 1:
        return None
    matrix = _integer_matrix(turn.x)
    if matrix is None or turn.perm != (1, 0):
        return None
    return PackedLinear(**matrix.fields(), x=node.a)


@RULES.on(Gather)
def packed_embedding(node: Gather, rewriter: Rewriter) -> Replacement:
    """Dequantize only the rows that are asked for."""
    matrix = _integer_matrix(node.x)
    if matrix is None or rewriter.reads[node.x] != 1 or node.x.axis(node.axis) != 0:
        return None
    return PackedEmbedding(**matrix.fields(), indices=node.indices)


@RULES.on(Gather)
def gather_first(node: Gather, rewriter: Rewriter) -> Replacement:
    """The same for a table of bytes that has one scale."""
    table = rewriter.private(node.x)
    if not isinstance(table, QuantizedWeight):
        return None
    zeros = table.zero_point
    if table.scale.data.shape or (zeros and zeros.data.shape):
        return None
    return Dequantize(
        x=rewriter.add(node.replace(x=table.weight)),
        scale=Value.of(table.scale.data),
        zero_point=Value.of(zeros.data) if zeros else None,
    )
