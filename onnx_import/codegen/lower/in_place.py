"""Spare convolutional networks needless large tensors."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sized

from onnx_import.codegen.lower.nodes import ActivationInPlace, AddInPlace, ScaleShift
from onnx_import.ir.core.graph import Graph, Node, Role, Value, constant
from onnx_import.ir.nodes.activations import Clip, Rectifier, Swish
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.conv import Conv
from onnx_import.ir.nodes.norm import BatchNorm
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.pattern import Match, Var, fuses, operand_orders
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules, kind_of

RULES = Rules()

# In a network that is neither deep nor wide, `inplace=True` is only clutter.
MIN_DEEP = 16  # convolutions
MIN_WIDE = 2**20  # elements of one convolution's result


def _is_trained_number(value: Value) -> bool:
    return value.role is Role.PARAMETER and value.shape in ((), (1,))


@RULES.on("Add")
def scale_and_shift(node: Binary, rewriter: Rewriter) -> Replacement:
    for scaled, bias in operand_orders(node):
        product = rewriter.local(scaled)
        if not isinstance(product, Binary) or product.op != "Mul":
            continue
        for x, scale in operand_orders(product):
            if x.rank == 4 and _is_trained_number(scale) and _is_trained_number(bias):
                in_place = isinstance(rewriter.local(x), ActivationInPlace)
                return ScaleShift(x=x, scale=scale, bias=bias, in_place=in_place)
    return None


@RULES.on("HardSwish")
def hardswish_in_place(node: Unary, rewriter: Rewriter) -> Replacement:
    is_own = isinstance(rewriter.local(node.x), ScaleShift)
    return _in_place(node) if is_own else None


@fuses(RULES, Var("x") + Var("x") * Var("gate"))
def gated_residual(match: Match, rewriter: Rewriter) -> Replacement:
    """One pass over the image instead of two, after squeeze-and-excitation."""
    x, gate = match.x, match.gate
    if x.rank != 4 or gate.rank != 4 or gate.shape[2:] != (1, 1) or gate.data:
        return None
    factor = rewriter.add(Binary(op="Add", a=constant(1, gate.dtype), b=gate))
    return Binary(op="Mul", a=x, b=factor)


def _in_place(node: Node) -> ActivationInPlace | None:
    """None unless torch has such a form, with a gradient."""
    if isinstance(node, Unary) and node.op in ("Relu", "HardSwish"):
        return ActivationInPlace(function=node.op.lower(), x=node.x)
    if isinstance(node, Swish) and node.alpha == 1:
        return ActivationInPlace(function="silu", x=node.x)
    if isinstance(node, Rectifier) and node.op == "LeakyRelu" and node.alpha > 0:
        slope = node.alpha
        return ActivationInPlace(function="leaky_relu", x=node.x, negative_slope=slope)
    if isinstance(node, Clip) and node.is_relu6:
        return ActivationInPlace(function="relu6", x=node.x)
    return None


def activate_in_place(graph: Graph) -> None:
    images = [
        n.output for n in graph.nodes if isinstance(n, Conv) and n.window.rank == 2
    ]
    if len(images) < MIN_DEEP and all(_fixed_size(x) < MIN_WIDE for x in images):
        return
    readers = graph.readers()
    for position, node in enumerate(graph.nodes):
        if (activation := _in_place(node)) and len(readers[activation.x]) == 1:
            # None of these needs its result for its gradient.
            source = activation.x.producer
            if isinstance(source, BatchNorm | Conv) or (
                source and kind_of(source) == "Add"
            ):
                graph.nodes[position] = activation.attach(node.origin, node.outputs)


def add_residuals_in_place(graph: Graph) -> None:
    """Into the same operand in every block, so that the blocks stay alike."""
    readers = graph.readers()
    rectified = {n.x for n in graph.nodes if isinstance(n, ActivationInPlace)}
    sums = {
        position: node
        for position, node in enumerate(graph.nodes)
        if isinstance(node, Binary) and node.op == "Add" and node.output in rectified
    }
    for orders in zip(*map(operand_orders, sums.values())):
        if all(_can_take(x, other, readers) for x, other in orders):
            for (position, node), (x, other) in zip(sums.items(), orders):
                added = AddInPlace(x=x, other=other)
                graph.nodes[position] = added.attach(node.origin, node.outputs)
            return


def _can_take(x: Value, other: Value, readers: Mapping[Value, Sized]) -> bool:
    """Whether `x` has the shape of the sum, and nothing else needs it."""
    is_new = isinstance(x.producer, Conv | BatchNorm | AddInPlace)
    return is_new and len(readers[x]) == 1 and x.shape == other.shape is not None


def _fixed_size(value: Value) -> int:
    return math.prod(dim for dim in value.shape or () if isinstance(dim, int))


def add_in_place(graph: Graph, among: set[Value]) -> None:
    readers = graph.readers()
    for position, node in enumerate(graph.nodes):
        if not (isinstance(node, Binary) and node.op == "Add" and node.output in among):
            continue
        for x, other in operand_orders(node):
            if _can_take(x, other, readers):
                added = AddInPlace(x=x, other=other)
                graph.nodes[position] = added.attach(node.origin, node.outputs)
                break
