from __future__ import annotations

import numpy as np

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.ops.conv import pad_unevenly
from onnx_import.codegen.ops.shared.quantized import (
    offset,
    quantized_layer,
    stored_bias,
)
from onnx_import.codegen.ops.shared.windows import conv_keywords, padded
from onnx_import.codegen.protocol import implements
from onnx_import.codegen.python.expr import Expr, unless
from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value, constant
from onnx_import.ir.nodes.integer import (
    DynamicLayer,
    IntegerConv,
    IntegerMatMul,
    QuantizedLayer,
    StaticLayer,
    WeightOnlyLayer,
)
from onnx_import.ir.nodes.shared.stored import (
    Stored,
    broadcast_to,
    converted,
    data_of,
    is_single,
    shifted,
)

MAX_EXACT = 2**24  # float32 holds every whole number up to this
_WITH_KERNEL = {
    "WeightOnlyConv": "FastWeightOnlyConv",
    "QuantizedConv": "FastQuantizedConv",
}


@implements(IntegerMatMul)
def integer_matmul(node: IntegerMatMul, ctx: Context) -> Expr:
    x, weight = ctx.tensor(node.x), ctx.tensor(node.weight)
    offsets = [offset(node.zero_point, ctx), offset(node.weight_zero_point, ctx)]
    return ctx.helper("integer_matmul")(
        x,
        weight.T if node.transposed else weight,
        *offsets[: 2 if node.weight_zero_point else 1 if node.zero_point else 0],
    )


@implements(IntegerConv)
def integer_conv(node: IntegerConv, ctx: Context) -> Expr:
    x, weight = ctx.tensor(node.x).float(), ctx.tensor(node.weight).float()
    if node.zero_point is not None:
        x = x - offset(node.zero_point, ctx)
    if (zeros := node.weight_zero_point) and is_single(zeros):
        weight = weight - offset(zeros, ctx)
    elif zeros:
        weight = weight - ctx.tensor(zeros).reshape(-1, *[1] * (node.window.rank + 1))
    return ctx.helper("integer_conv")(
        ctx.let(padded(x, node.window, ctx)),
        ctx.let(weight, "weight"),
        stride=node.window.strides,
        dilation=node.window.dilations,
        groups=unless(node.groups, 1),
    )


def _int8_weights(node: QuantizedLayer) -> dict[str, Stored]:
    """The tensors of the runtime's Int8Layer."""
    form = node.form
    weight, shift = data_of(form.weight), -128 if form.weight.dtype.is_unsigned else 0
    if isinstance(form, IntegerMatMul) and not form.transposed:
        weight = weight.transpose()
    zeros = data_of(form.weight_zero_point or constant(0))
    zeros = broadcast_to(shifted(zeros, shift, DType.INT8), weight.shape[:1])
    scale = converted(data_of(node.weight_scale), DType.FLOAT32)
    return {
        "weight": Stored(shifted(weight, shift, DType.INT8), form.weight),
        "weight_scale": Stored(
            broadcast_to(scale, weight.shape[:1]), node.weight_scale
        ),
        "weight_zero_point": Stored(zeros, form.weight_zero_point),
    }


def _conv_init(kind: str, form: IntegerConv, ctx: Context, **keywords: Expr) -> Expr:
    outputs, group_size, *kernel = data_of(form.weight).shape
    channels = group_size * form.groups, outputs
    keywords |= conv_keywords(form.window, form.groups)
    if len(kernel) == 2:  # other models are spared the kernel's hundred lines
        kind = _WITH_KERNEL.get(kind, kind)
    return ctx.helper(kind)(*channels, kernel_size=tuple(kernel), **keywords)


@implements(DynamicLayer)
@implements(WeightOnlyLayer)
def float_layer(node: DynamicLayer, ctx: Context) -> Expr:
    x, form, weights = ctx.tensor(node.x), node.form, _int8_weights(node)
    kind = "WeightOnly" if isinstance(node, WeightOnlyLayer) else "DynamicQuantized"
    has_bias = unless(node.bias is not None, True)
    if isinstance(form, IntegerConv):
        # Zero is always within a dynamic range, so padding first changes nothing.
        x, window = pad_unevenly(x, form.window, ctx)
        form, hint = form.replace(window=window), "conv"
        name = "WholeBiasConv" if node.whole_bias else f"{kind}Conv"
        init = _conv_init(name, form, ctx, bias=has_bias)
    else:
        hint, sizes = "linear", weights["weight"].data.shape[::-1]
        init = ctx.helper(f"{kind}Linear")(*sizes, bias=has_bias)
    bias = stored_bias(node.bias)
    return quantized_layer(init, hint, DType.FLOAT32, ctx, bias=bias, **weights)(x)


def _digit_bits(weights: dict[str, Stored]) -> int:
    """How many bits of any input keep each partial sum in float32's whole numbers."""
    weight = weights["weight"].data
    rows = weight.shape[0]
    if weight.size * 255**2 <= rows * MAX_EXACT:
        return 8
    zeros = weights["weight_zero_point"].data.read().astype(np.int16)
    steps = weight.read().reshape(rows, -1) - zeros[:, None]
    # Inputs span 255 steps around their zero point, so the heavier sign bounds the sum.
    heaviest = max(
        steps.clip(0).sum(axis=1).max(), -steps.clip(None, 0).sum(axis=1).min()
    )
    if 255 * int(heaviest) <= MAX_EXACT:
        return 8
    total = int(np.abs(steps).sum(axis=1).max())  # digits have either sign
    for bits in (4, 2, 1):
        if (2**bits - 1) * total <= MAX_EXACT:
            return bits
    raise UnsupportedError("its sums could pass the range of int32")


@implements(StaticLayer)
def static_layer(node: StaticLayer, ctx: Context) -> Expr:
    x, form, weights = ctx.tensor(node.x), node.form, _int8_weights(node)
    shape, dtype = weights["weight"].data.shape, node.output.dtype
    keywords = {
        "dtype": torch_dtype(dtype),
        "bias": unless(node.bias is not None, True),
        "digit_bits": unless(_digit_bits(weights), 8),
    }
    if isinstance(form, IntegerConv):
        if not form.window.is_symmetric:
            x = padded(x, form.window, ctx, offset(form.zero_point, ctx))
            form = form.replace(window=form.window.without_pads())
        hint, init = "conv", _conv_init("QuantizedConv", form, ctx, **keywords)
    else:
        hint, init = "linear", ctx.helper("QuantizedLinear")(*shape[::-1], **keywords)

    def single(value: Value, to: DType) -> Stored:
        return Stored(converted(data_of(value), to).reshape(()), value)

    zero_point = form.zero_point or constant(0)
    return quantized_layer(
        init,
        hint,
        DType.FLOAT32,
        ctx,
        **weights,
        bias=stored_bias(node.bias),
        input_scale=single(node.input_scale, DType.FLOAT32),
        input_zero_point=single(zero_point, DType.INT32),
        output_scale=single(node.output_scale, DType.FLOAT32),
        output_zero_point=single(node.output_zero_point, dtype),
    )(x)
