"""Spare convolutional networks slow memory layouts and needless large tensors."""

from __future__ import annotations

from onnx_import.codegen.lower.nodes import (
    ActivationInPlace,
    AddInPlace,
    ChannelsLastConv,
    ChannelsLastConvTranspose,
    MemoryFormat,
    ScaleShift,
)
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Role, Value, constant
from onnx_import.ir.core.origin import Origin
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.conv import Conv, ConvTranspose
from onnx_import.ir.nodes.norm import BatchNorm
from onnx_import.ir.nodes.reshape import Transpose
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.passes.pattern import Match, Var, fuses, operand_orders
from onnx_import.ir.passes.rewrite import Replacement, Rewriter, Rules, kind_of

RULES = Rules()

MIN_CONVOLUTIONS = 3  # fewer do not pay for changing the layout
MIN_DEEP = 16  # convolutions; in smaller networks `inplace=True` is only clutter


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
    return ActivationInPlace(op=node.op, x=node.x) if is_own else None


@fuses(RULES, Var("x") + Var("x") * Var("gate"))
def gated_residual(match: Match, rewriter: Rewriter) -> Replacement:
    """One pass over the image instead of two, after squeeze-and-excitation."""
    x, gate = match.x, match.gate
    if x.rank != 4 or gate.rank != 4 or gate.shape[2:] != (1, 1) or gate.data:
        return None
    factor = rewriter.add(Binary(op="Add", a=constant(1, gate.dtype), b=gate))
    return Binary(op="Mul", a=x, b=factor)


def choose_layouts(graph: Graph) -> None:
    """Go channels-last where PyTorch's CPU kernels are several times faster for it."""
    _for_depthwise_images(graph)
    if sum(isinstance(n, Conv) and n.window.rank == 2 for n in graph.nodes) >= MIN_DEEP:
        _rectify_in_place(graph)
    _for_upsampled_signals(graph)


def _for_depthwise_images(graph: Graph) -> None:
    """Convolutions and element-wise operators pass the first one's layout on."""
    convs = [n for n in graph.nodes if isinstance(n, Conv) and n.window.rank == 2]
    if sum(conv.groups > 1 == conv.weight.dim(1) for conv in convs) < MIN_CONVOLUTIONS:
        return
    stem, source = convs[0], convs[0].x.producer
    if isinstance(source, Transpose) or stem.x.rank != 4:
        return  # it came channels-last
    origin = source.origin if source else Origin(stem.origin.op_type, stem.origin.name)
    change = _formatted(stem.x, origin, channels_last=True)
    stem_now = stem.replace(x=change.output).attach(stem.origin, stem.outputs)
    position = graph.nodes.index(stem)
    graph.nodes[position : position + 1] = [change, stem_now]
    _restore_outputs(graph, rank=4)


def _rectify_in_place(graph: Graph) -> None:
    readers = graph.readers()
    for position, node in enumerate(graph.nodes):
        if isinstance(node, Unary) and node.op == "Relu" and len(readers[node.x]) == 1:
            # None of these needs its result for its gradient.
            source = node.x.producer
            if isinstance(source, BatchNorm | Conv) or (
                source and kind_of(source) == "Add"
            ):
                relu = ActivationInPlace(op=node.op, x=node.x)
                graph.nodes[position] = relu.attach(node.origin, node.outputs)


def _for_upsampled_signals(graph: Graph) -> None:
    """A vocoder's long, narrow signals: all that follows a strided ConvTranspose."""
    long: set[Value] = set()
    chosen: dict[int, Conv | ConvTranspose] = {}
    for position, node in enumerate(graph.nodes):
        upsamples = isinstance(node, ConvTranspose) and node.window.strides[0] > 1
        if upsamples or not long.isdisjoint(node.inputs):
            long.update(node.outputs)
            if isinstance(node, Conv | ConvTranspose) and node.window.rank == 1:
                if node.x.dtype is DType.FLOAT32:
                    chosen[position] = node
    if len(chosen) >= MIN_CONVOLUTIONS:
        for position, conv in chosen.items():
            is_plain = isinstance(conv, Conv)
            kind = ChannelsLastConv if is_plain else ChannelsLastConvTranspose
            changed = kind(**conv.fields())
            graph.nodes[position] = changed.attach(conv.origin, conv.outputs)
        _add_residuals_in_place(graph, long)
        _restore_outputs(graph, rank=3)


def _add_residuals_in_place(graph: Graph, long: set[Value]) -> None:
    readers = graph.readers()
    for position, node in enumerate(graph.nodes):
        if not (isinstance(node, Binary) and node.op == "Add" and node.output in long):
            continue
        for x, other in operand_orders(node):
            is_new = isinstance(x.producer, Conv | AddInPlace) and len(readers[x]) == 1
            if is_new and x.shape == other.shape is not None:
                added = AddInPlace(x=x, other=other)
                graph.nodes[position] = added.attach(node.origin, node.outputs)
                break


def _restore_outputs(graph: Graph, rank: int) -> None:
    """Callers may `view` a result. With one channel, both layouts are the same."""
    for position, value in enumerate(graph.outputs):
        if (
            value.producer
            and value.rank == rank
            and 1 not in (value.dim(1), value.dim(2))
        ):
            if value.dtype.is_trainable:
                origin = value.producer.origin._replace(scope=())
                graph.nodes.append(_formatted(value, origin, channels_last=False))
                graph.outputs[position] = graph.nodes[-1].output


def _formatted(x: Value, origin: Origin, *, channels_last: bool) -> Node:
    node = MemoryFormat(x=x, channels_last=channels_last)
    return node.attach(origin, [Value(x.type)])
