"""Give layers the weights and padding that exporters write as operators of their own."""

from __future__ import annotations

import dataclasses
from typing import Any

from onnx_import.ir.core.graph import Node, Role, Value, constant
from onnx_import.ir.core.sizes import symbols
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.conv import Conv, ConvTranspose
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.norm import GroupNorm, LayerNorm, TrailingNorm
from onnx_import.ir.nodes.padding import Pad
from onnx_import.ir.nodes.reshape import Rearrangement, Reshape, Squeeze, Transpose
from onnx_import.ir.passes.cleanup.views import new_symbols, reshaped, target_of
from onnx_import.ir.passes.cleanup.weights import as_weight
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
        if weight := _weight_along(operand, result, axes, layer, rewriter):
            fused = layer.replace(**{slot[0]: weight})
            if moved is None or moved is layer:
                return fused
            return moved.replace(x=rewriter.add(fused))
    return None


def _weight_along(
    operand: Value, result: Value, axes: list[int], layer: Node, rewriter: Rewriter
) -> Value | None:
    """A weight with one element for each position of `result` on these axes."""
    shape = operand.static_shape
    if not shape or len(shape) > (result.rank or 1):
        return None
    if result.shape is None:
        if not isinstance(layer, Linear):
            return None
        outputs = layer.weight.dim(0 if layer.transposed else 1)
        return as_weight(operand, shape, rewriter) if shape == (outputs,) else None
    aligned = (1,) * (len(result.shape) - len(shape)) + shape
    wanted = tuple(dim if i in axes else 1 for i, dim in enumerate(result.shape))
    if aligned != wanted:
        return None
    return as_weight(operand, tuple(aligned[axis] for axis in axes), rewriter)


@RULES.on(Reshape)
def linear_between_reshapes(node: Reshape, rewriter: Rewriter) -> Replacement:
    """Gemm takes only matrices, so exporters flatten around it."""
    layer = rewriter.private(node.x)
    if not isinstance(layer, Linear) or layer.x.rank != 2:
        return None
    flat, target = rewriter.private(layer.x), target_of(node)
    if not isinstance(flat, Rearrangement) or not target:
        return None
    if node.output.dim(-1) != layer.output.dim(-1):
        return None
    if not new_symbols(flat).isdisjoint(symbols(target)):
        return None
    # Flattening at the end of one block and in the next would make them differ.
    if flat.origin.scope != node.origin.scope:
        raise Declined("the two reshapes are in different modules")
    rewriter.origin = layer.origin
    inputs = layer.weight.dim(1 if layer.transposed else 0)
    return layer.replace(x=reshaped(flat.x, [*target[:-1], inputs], rewriter))


@RULES.on(Conv)
def conv_padding(node: Conv, rewriter: Rewriter) -> Replacement:
    pad, window = rewriter.private(node.x), node.window
    if not isinstance(pad, Pad) or pad.mode != "constant" or window.same:
        return None
    amounts = pad.amounts() if pad.x.rank is not None else None
    if not amounts or min(amounts) < 2:
        raise Declined("the padding is not known to be on spatial axes only")
    if pad.fill and (pad.fill.known is None or pad.fill.scalar != 0):
        raise Declined("the padding is not zeros")
    before, after = list(window.before), list(window.after)
    for axis, (start, end) in amounts.items():
        if not (isinstance(start, int) and isinstance(end, int)) or min(start, end) < 0:
            raise Declined("the padding depends on a size, or crops")
        before[axis - 2] += start
        after[axis - 2] += end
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
