"""Give layers the weights and padding that exporters write as operators of their own."""

from __future__ import annotations

import dataclasses
import math
from typing import Any

from onnx_import.ir.core.graph import Node, Role, Value, constant
from onnx_import.ir.core.sizes import Dim, symbols
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.conv import Conv, ConvTranspose
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.norm import GroupNorm, LayerNorm, TrailingNorm
from onnx_import.ir.nodes.padding import Pad
from onnx_import.ir.nodes.reshape import Rearrangement, Reshape, Squeeze, Transpose
from onnx_import.ir.passes.cleanup.views import (
    new_symbols,
    reshaped,
    target_of,
    without_reshape,
)
from onnx_import.ir.passes.cleanup.weights import as_weight, has_checkpoint_key
from onnx_import.ir.passes.pattern import operand_orders
from onnx_import.ir.passes.rewrite import Declined, Replacement, Rewriter, Rules

RULES = Rules()


def _free_slot(layer: Node | None, op: str) -> tuple[str, range] | None:
    """The field in which `layer` can take an operand of `op`, and the axes it spans."""
    match layer, op:
        case Linear(bias=None), "Add":
            return "bias", range(-1, 0)
        case Conv(bias=None) | ConvTranspose(bias=None), "Add":
            return "bias", range(1, 2)
        case GroupNorm(scale=None, bias=None), "Mul":
            return "scale", range(1, 2)
        case GroupNorm(scale=Value(), bias=None), "Add":
            return "bias", range(1, 2)
        case TrailingNorm(scale=None) as norm, "Mul" if len(norm.inputs) == 1:
            return "scale", range(norm.axis, 0)
        case LayerNorm(scale=Value(), bias=None) as norm, "Add":
            return "bias", range(norm.axis, 0)
    return None


@RULES.on("Add", "Mul")
def layer_weight(node: Binary, rewriter: Rewriter) -> Replacement:
    for result, operand in operand_orders(node):
        layer = moved = rewriter.local(result)
        if isinstance(moved, Transpose) and moved.perm:
            layer = rewriter.local(moved.x)
        slot = _free_slot(layer, node.op)
        if layer is None or slot is None or not slot[1]:
            continue
        axes = [layer.output.axis(axis) for axis in slot[1]]
        if isinstance(moved, Transpose) and moved.perm:
            if len(axes) > 1 or layer.output.rank is None:
                continue
            axes = [moved.perm.index(axes[0])]
        if weight := weight_along(operand, result, axes, layer, rewriter):
            fused = layer.replace(**{slot[0]: weight})
            if moved is None or moved is layer:
                return fused
            return moved.replace(x=rewriter.add(fused))
    return None


def weight_along(
    operand: Value, result: Value, axes: list[int], layer: Node, rewriter: Rewriter
) -> Value | None:
    """A weight with one element for each position of `result` on these axes."""
    shape = operand.static_shape
    if not shape or len(shape) > (result.rank or 1):
        return None
    if result.shape is None:
        if not isinstance(layer, Linear):
            return None
        is_bias = shape == (layer.outputs_size,)
        return as_weight(operand, shape, rewriter) if is_bias else None
    aligned = (1,) * (len(result.shape) - len(shape)) + shape
    wanted = tuple(dim if i in axes else 1 for i, dim in enumerate(result.shape))
    if aligned != wanted:
        return None
    return as_weight(operand, tuple(aligned[axis] for axis in axes), rewriter)


@RULES.on("Add")
def bias_of_heads(node: Binary, rewriter: Rewriter) -> Replacement:
    """Keras adds a projection's bias after it has split the heads."""
    for result, operand in operand_orders(node):
        split, shape = rewriter.local(result), operand.static_shape
        if not isinstance(split, Reshape) or not shape or len(shape) < 2:
            continue
        layer, size = rewriter.local(split.x), math.prod(shape)
        if not isinstance(layer, Linear) or layer.bias or layer.outputs_size != size:
            continue
        if (result.shape or ())[-len(shape) :] != shape or has_checkpoint_key(operand):
            continue
        if bias := as_weight(operand, (size,), rewriter):
            return split.replace(x=rewriter.add(layer.replace(bias=bias)))
    return None


@RULES.on(Reshape)
def linear_between_reshapes(node: Reshape, rewriter: Rewriter) -> Replacement:
    """Gemm takes only matrices, so exporters flatten around it."""
    layer = rewriter.private(node.x)
    if not isinstance(layer, Linear) or layer.x.rank != 2:
        return None
    flat, target = rewriter.producer(layer.x), target_of(node)
    if not isinstance(flat, Rearrangement) or not target:
        return None
    count = _leading_axes(node.output, layer.outputs_size)
    if count is None or not new_symbols(flat).isdisjoint(symbols(target)):
        return None
    # Flattening at the end of one block and in the next would make them differ.
    if flat.origin.scope != node.origin.scope:
        raise Declined("the two reshapes are in different modules")
    rewriter.origin = layer.origin
    x = _unflattened(
        flat, (*(node.output.shape or ())[:count], layer.inputs_size), rewriter
    )
    if x is None and rewriter.reads[layer.x] > 1:
        return None
    x = x or reshaped(flat.x, [*target[:count], layer.inputs_size], rewriter)
    if count == len(target) - 1:
        return layer.replace(x=x)
    product = rewriter.add(layer.replace(x=x))
    rewriter.origin = node.origin
    return without_reshape(product, target) or node.replace(x=product)


def _leading_axes(result: Value, features: Dim) -> int | None:
    """How many axes of `result` come before those that hold a layer's outputs."""
    shape = result.shape or ()
    if shape[-1:] == (features,):
        return len(shape) - 1
    counts = range(
        len(shape) - 1, 1, -1
    )  # with one, the input is already as it should be
    return next((n for n in counts if math.prod(shape[n:]) == features), None)


def _unflattened(
    flat: Node | None, shape: tuple[Dim, ...], rewriter: Rewriter
) -> Value | None:
    """The tensor of this shape that `flat` is made from."""
    while isinstance(flat, Rearrangement):
        if flat.x.shape == shape:
            return flat.x
        flat = rewriter.producer(flat.x)
    return None


def spatial_pads(pad: Pad, rank: int) -> tuple[list[int], list[int]]:
    """The pads before and after each of `rank` spatial axes."""
    amounts = pad.amounts() if pad.x.rank is not None else None
    if not amounts or min(amounts) < 2:
        raise Declined("the padding is not known to be on spatial axes only")
    before, after = [0] * rank, [0] * rank
    for axis, (start, end) in amounts.items():
        if not (isinstance(start, int) and isinstance(end, int)) or min(start, end) < 0:
            raise Declined("the padding depends on a size, or crops")
        before[axis - 2], after[axis - 2] = start, end
    return before, after


@RULES.on(Conv)
def conv_padding(node: Conv, rewriter: Rewriter) -> Replacement:
    pad, window = rewriter.private(node.x), node.window
    if not isinstance(pad, Pad) or pad.mode != "constant" or window.same:
        return None
    if pad.fill and (pad.fill.known is None or pad.fill.scalar != 0):
        raise Declined("the padding is not zeros")
    before, after = spatial_pads(pad, window.rank)
    before = [a + b for a, b in zip(before, window.before)]
    after = [a + b for a, b in zip(after, window.after)]
    return node.replace(x=pad.x, window=window.with_pads(before, after))


@RULES.on(Conv, ConvTranspose)
def rearranged_kernel(node: Conv | ConvTranspose, rewriter: Rewriter) -> Replacement:
    shape = node.weight.static_shape
    if node.weight.data or shape is None:
        return None
    weight = as_weight(node.weight, shape, rewriter)
    return weight and node.replace(weight=weight)


@RULES.on(Squeeze)
def conv_with_unit_axis(node: Squeeze, rewriter: Rewriter) -> Replacement:
    """TensorFlow and JAX compute a 1-d convolution as a 2-d one."""
    conv, axes = rewriter.local(node.x), node.axes and node.axes.ints
    if not isinstance(conv, Conv) or conv.window.rank != 2 or len(axes or ()) != 1:
        return None
    assert axes
    axis, window, shape = node.x.axis(axes[0]), conv.window, conv.weight.static_shape
    if axis < 2 or shape is None or conv.weight.role is Role.PARAMETER:
        return None
    padding = window.before[axis - 2] + window.after[axis - 2]
    if conv.x.dim(axis) != 1 or shape[axis] != 1 or padding:
        return None
    weight = as_weight(conv.weight, shape[:axis] + shape[axis + 1 :], rewriter)
    if weight is None:
        return None
    other = 1 if axis == 2 else 0  # of the window's two axes
    kept: dict[str, Any] = {
        name: (getattr(window, name)[other],)
        for name in ("kernel", "strides", "dilations", "before", "after")
    }
    x = rewriter.add(Squeeze(x=conv.x, axes=constant([axis])))
    return conv.replace(x=x, weight=weight, window=dataclasses.replace(window, **kept))
