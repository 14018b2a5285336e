"""What the emitters of quantized layers share."""

from __future__ import annotations

import dataclasses

from onnx_import.codegen.context import Context
from onnx_import.codegen.dtypes import torch_dtype
from onnx_import.codegen.python.expr import Expr
from onnx_import.codegen.state.members import Member, Weight
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Value
from onnx_import.ir.core.weight_names import is_weight_name
from onnx_import.ir.nodes.shared.stored import Stored, data_of


def stored_bias(bias: Value | None) -> Stored | None:
    """As a vector, whichever axes of size 1 it had for broadcasting."""
    if bias is None:
        return None
    return Stored(data_of(bias).reshape((data_of(bias).size,)), bias)


def quantized_layer(
    init: Expr, hint: str, float_type: DType, ctx: Context, **tensors: Stored | None
) -> Expr:
    """Always a layer: a weight that another kind of layer holds is copied."""
    if float_type is not DType.FLOAT32:
        init = init.to(torch_dtype(float_type))
    weights = {
        key: Weight(tensor.data, tensor.source, is_buffer=key != "bias")
        for key, tensor in tensors.items()
        if tensor is not None
    }
    copies = {key: dataclasses.replace(w, source=None) for key, w in weights.items()}
    layer = ctx.layer(init, hint, **weights) or ctx.layer(init, hint, **copies)
    assert layer is not None
    return layer


def offset(zero_point: Value | None, ctx: Context) -> Expr | int:
    """A zero point as a Python number where possible."""
    if zero_point is None:
        return 0
    is_number = zero_point.data is not None and zero_point.data.size == 1
    return ctx.scalar(zero_point) if is_number else ctx.tensor(zero_point)


def named_after(weight: Value | None, layer: Expr) -> Expr:
    """A module that stands for one tensor takes that tensor's name, not its owner's."""
    member = layer.label
    assert isinstance(member, Member)
    name = weight.name.removesuffix("_quantized") if weight else ""
    member.original_name = name if is_weight_name(name) else ""
    return layer
