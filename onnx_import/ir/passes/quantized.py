"""Make one layer of the operators that quantizers write for it."""

from __future__ import annotations

import math

from onnx_import.ir.graph import Value
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.integer import DynamicLayer, IntegerConv, IntegerProduct
from onnx_import.ir.nodes.matmul import MatMul
from onnx_import.ir.nodes.packed import PackedEmbedding, PackedLinear, PackedMatrix
from onnx_import.ir.nodes.quantize import DynamicQuantize
from onnx_import.ir.nodes.reshape import Rearrangement, Transpose
from onnx_import.ir.nodes.slicing import Gather
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules
from onnx_import.ir.stored import is_single

RULES = Rules()


@RULES.on("Mul")
def dynamic_layer(node: Binary, rewriter: Rewriter) -> Replacement:
    """`float(product(codes, weight)) * (scale * weight_scale)`, after DynamicQuantize."""
    for sums, factor in ((node.a, node.b), (node.b, node.a)):
        cast = rewriter.private(sums)
        form = rewriter.private(cast.x) if isinstance(cast, Cast) else None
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
            return DynamicLayer(x=source.x, form=form, weight_scale=weight_scale)
    return None


def _constant_behind(value: Value) -> Value | None:
    source = value.producer.x if isinstance(value.producer, Rearrangement) else value
    return source if source.data is not None else None


@RULES.on("Add")
def layer_bias(node: Binary, rewriter: Rewriter) -> Replacement:
    for product, addend in ((node.a, node.b), (node.b, node.a)):
        layer, bias = rewriter.local(product), _constant_behind(addend)
        if not isinstance(layer, DynamicLayer | PackedLinear) or layer.bias or not bias:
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
        if len(shape) <= (product.rank or 1):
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
