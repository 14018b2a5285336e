"""Run convolutional networks channels-last, for which PyTorch's kernels are faster.

Layers pass their input's layout on, so images are converted once, where they enter.
Weights stay as they are: safetensors and `view` take only contiguous tensors.
"""

from __future__ import annotations

from collections.abc import Iterable

from onnx_import.codegen.lower.in_place import add_in_place
from onnx_import.codegen.lower.nodes import (
    ActivationInPlace,
    AddInPlace,
    ChannelsLast,
    ChannelsLastConv,
    ChannelsLastConvTranspose,
    ScaleShift,
)
from onnx_import.codegen.lower.token_grids import split_before_transposing
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Graph, Node, Value
from onnx_import.ir.core.origin import Origin
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.activations import Activation
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.cast import Cast
from onnx_import.ir.nodes.conv import Conv, ConvTranspose
from onnx_import.ir.nodes.fused import WithNumber
from onnx_import.ir.nodes.integer import IntegerConv, QuantizedLayer
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.norm import BatchNorm, GroupNorm, InstanceNorm, LayerNorm
from onnx_import.ir.nodes.padding import Pad
from onnx_import.ir.nodes.pooling import GlobalPool, Pool
from onnx_import.ir.nodes.quantize import Dequantize, FakeQuantize, Quantize
from onnx_import.ir.nodes.reduce import ArgExtremum, Reduce
from onnx_import.ir.nodes.reshape import Rearrangement, Transpose
from onnx_import.ir.nodes.resize import Resize
from onnx_import.ir.nodes.slicing import Concat, Slice
from onnx_import.ir.nodes.softmax import Softmax
from onnx_import.ir.nodes.unary import Unary

MIN_CONVOLUTIONS = 3  # fewer do not pay for changing the layout
VECTOR_WIDTH = 16  # floats, with AVX-512

_CONVERTERS = (ChannelsLast, ChannelsLastConv, ChannelsLastConvTranspose)
_ELEMENTWISE = (
    *(Unary, Binary, Activation, ActivationInPlace, AddInPlace),
    *(WithNumber, ScaleShift, Cast, BatchNorm),
    *(Quantize, Dequantize, FakeQuantize),
)
_KEEP_CHANNELS_LAST = (*_ELEMENTWISE, Concat, Slice, Pad, Pool, Resize)
_KEEP_CONTIGUOUS = (*_ELEMENTWISE, Rearrangement)
_MAKE_CONTIGUOUS = (Linear, LayerNorm, Softmax, Reduce, ArgExtremum)


def choose_layouts(graph: Graph) -> None:
    # Tensors in a sequence could not be made contiguous again.
    if all(isinstance(value.type, TensorType) for value in graph.outputs):
        _convert_images(graph)
        _convert_signals(graph)


def _convert_images(graph: Graph) -> None:
    convs = {
        node: form
        for node in graph.nodes
        if isinstance(form := _product_of(node), Conv | ConvTranspose | IntegerConv)
        and form.window.rank == 2
    }
    if unsafe := [conv for conv in convs.values() if _is_unsafe(conv)]:
        moves = (node.output for node in graph.nodes if isinstance(node, Transpose))
        permuted = _downstream(graph, moves)
        for image in dict.fromkeys(conv.x for conv in unsafe if conv.x in permuted):
            _convert(graph, image, undo=True)
        return
    # Channels-last, torch's group norm loses the variance beside a large mean.
    has_group_norm = any(isinstance(n, GroupNorm | InstanceNorm) for n in graph.walk())
    if len(convs) < MIN_CONVOLUTIONS or has_group_norm:
        return
    images = {conv.x for conv in convs.values()}
    features = _downstream(graph, (conv.output for conv in convs))
    inner_shapes = {conv.weight.shape for conv in convs.values() if conv.x in features}
    entries: dict[Value, None] = {}
    for stem in (conv for conv in convs.values() if conv.x not in features):
        sources = _layout_sources(stem.x)
        if all(source in graph.inputs for source in sources):
            entries |= dict.fromkeys(sources)
        elif all(map(_is_channels_last, sources)):
            continue
        # Else it begins the first of several blocks, which should stay alike.
        elif stem.weight.shape not in inner_shapes:
            entries[stem.x] = None
    for image in entries:
        if image.rank == 4 and image.data is None:
            _convert(graph, image)
    converted = [node.output for node in graph.nodes if isinstance(node, ChannelsLast)]
    split_before_transposing(graph, images & _downstream(graph, converted))


def _is_unsafe(conv: Conv | ConvTranspose | IntegerConv) -> bool:
    """Whether oneDNN's channels-last kernels write past their buffers for it.

    They do for the weight gradient of a strided pointwise convolution that has fewer
    channels than a vector holds, and where a window lies wholly in the padding.
    """
    window, channels = conv.window, conv.weight.dim(1)
    is_narrow = not isinstance(channels, int) or channels < VECTOR_WIDTH
    if is_narrow and set(window.kernel) == {1} and max(window.strides) > 1:
        return True
    sides = zip(window.before, window.extents)
    return any(isinstance(extent, int) and pad >= extent for pad, extent in sides)


def _product_of(node: Node) -> Node:
    return node.form.replace(x=node.x) if isinstance(node, QuantizedLayer) else node


def _layout_sources(image: Value) -> list[Value]:
    """The earliest values whose layout reaches `image`."""
    sources, pending, seen = [], [image], {image}
    while pending:
        value = pending.pop()
        if operands := _layout_operands(value):
            pending += [x for x in operands if x not in seen]
            seen.update(operands)
        else:
            sources.append(value)
    return sources


def _layout_operands(image: Value) -> list[Value]:
    node = image.producer
    if node is None or not isinstance(node, _KEEP_CHANNELS_LAST):
        return []
    operands = [x for x in node.inputs if x.rank == 4 and x.data is None]
    # One channel is in both layouts at once, and most steps then choose contiguous.
    is_lost = any(x.dim(1) == 1 for x in operands) and not isinstance(node, Pad)
    return [] if is_lost else operands


def _is_channels_last(image: Value) -> bool:
    node = image.producer
    is_permuted = isinstance(node, Transpose) and node.perm == (0, 3, 1, 2)
    return is_permuted and image.dim(1) != 1


def _convert(graph: Graph, image: Value, *, undo: bool = False) -> None:
    # Without a scope, it joins no module that others are like.
    change = ChannelsLast(x=image, undo=undo)
    change.attach(Origin("Identity"), [Value(image.type)])
    position = graph.nodes.index(image.producer) + 1 if image.producer else 0
    graph.nodes = [
        node.map_inputs(lambda x: change.output if x is image else x)
        if image in node.inputs
        else node
        for node in graph.nodes
    ]
    graph.nodes.insert(position, change)


def _convert_signals(graph: Graph) -> None:
    """torch has no such format for one spatial axis, so each layer has to ask for it.

    That pays only for long signals, such as a vocoder's after it has upsampled.
    """
    long = _downstream(
        graph,
        (
            node.output
            for node in graph.nodes
            if isinstance(node, ConvTranspose) and node.window.strides[0] > 1
        ),
    )
    convs = {
        position: node
        for position, node in enumerate(graph.nodes)
        if isinstance(node, Conv | ConvTranspose)
        and node.window.rank == 1
        and node.output in long
        and node.x.dtype is DType.FLOAT32
    }
    if len(convs) < MIN_CONVOLUTIONS or any(map(_is_unsafe, convs.values())):
        return
    for position, conv in convs.items():
        kind = ChannelsLastConv if isinstance(conv, Conv) else ChannelsLastConvTranspose
        graph.nodes[position] = kind(**conv.fields()).attach(conv.origin, conv.outputs)
    add_in_place(graph, long)


def _downstream(graph: Graph, values: Iterable[Value]) -> set[Value]:
    """These values, and all that are computed from them."""
    found = set(values)
    for node in graph.nodes:
        if not found.isdisjoint(_read_by(node)):
            found.update(node.outputs)
    return found


def _read_by(node: Node) -> list[Value]:
    return [*node.inputs, *(x for g in node.subgraphs for x in g.readers())]


def converts_one_channel(graph: Graph) -> bool:
    """Whether a one-channel image is converted, and all one-channel convs follow it."""
    converted = [
        node.output
        for node in graph.nodes
        if isinstance(node, ChannelsLast) and not node.undo and node.x.dim(1) == 1
    ]
    images = {
        node.x
        for node in graph.walk()
        if isinstance(node, Conv) and node.window.rank == 2
        if node.groups == 1 == node.weight.dim(1)
    }
    return bool(images) and images <= _downstream(graph, converted)


def strided_values(graph: Graph) -> set[Value]:
    """Those that the chosen layouts may have left not contiguous."""
    converted = [node.output for node in graph.nodes if isinstance(node, _CONVERTERS)]
    affected, strided = _downstream(graph, converted), set[Value]()
    for node in graph.nodes:
        if not _gives_contiguous(node, strided):
            strided.update(filter(_shows_layout, affected.intersection(node.outputs)))
    return strided


def _gives_contiguous(node: Node, strided: set[Value]) -> bool:
    if isinstance(node, Concat):
        return node.output.rank in (1, 2, 3)
    if isinstance(node, _KEEP_CONTIGUOUS):
        return strided.isdisjoint(node.inputs)
    return isinstance(node, _MAKE_CONTIGUOUS)


def _shows_layout(value: Value) -> bool:
    """With one channel or one position, both layouts are the same."""
    if not isinstance(value.type, TensorType) or value.dtype is DType.STRING:
        return False
    if value.shape is None:
        return True
    if isinstance(value.producer, Conv | ConvTranspose | Pool | GlobalPool):
        return value.dim(1) != 1 and any(dim != 1 for dim in value.shape[2:])
    return sum(dim != 1 for dim in value.shape) > 1
