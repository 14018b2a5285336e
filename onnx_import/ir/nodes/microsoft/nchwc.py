"""com.microsoft.nchwc, which onnxruntime writes when it optimizes a model for one CPU.

Its tensors have the shape [N, C, H, W], but their elements lie in the order of
[N, C / block, H, W, block]. Each builder puts its operands back in order, and blocks its
result again. Where one feeds the next, the two steps cancel.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from onnx_import.errors import InvalidModelError, OptionError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.load import ModelFile, protos
from onnx_import.ir.nodes.activations import Clip, Gelu, HardSigmoid, Rectifier, Swish
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.microsoft.layers import activate, convolve, window_attributes
from onnx_import.ir.nodes.microsoft.norms import add_optional
from onnx_import.ir.nodes.reshape import Reshape
from onnx_import.ir.nodes.slicing import Concat
from onnx_import.ir.nodes.unary import Unary
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft.nchwc"
_ELEMENTWISE = (Unary, Binary, Clip, Gelu, HardSigmoid, Rectifier, Swish)
_blocks: WeakKeyDictionary[ModelFile, int] = WeakKeyDictionary()


class ChannelBlocks(Node):
    """Puts the elements of an image into the blocked order, or takes them out of it."""

    x: Value
    block: int
    undo: bool = False

    def infer(self) -> TensorType:
        return TensorType(self.x.dtype, self.x.shape)


def _block(raw: RawNode) -> int:
    file = raw.owner.file
    if file not in _blocks:
        _blocks[file] = file.nchwc_block or _only_block_that_fits(file)
    return _blocks[file]


def _only_block_that_fits(file: ModelFile) -> int:
    """Filters come in whole blocks, so a count that 16 does not divide means 8."""
    nodes = (node for node in protos.all_nodes(file.proto) if node.domain == DOMAIN)
    names = {name for node in nodes for name in node.input[1:2]}
    weights = (t for t in protos.all_tensors(file.proto) if t.name in names and t.dims)
    if any(weight.dims[0] % 16 for weight in weights):
        return 8
    raise OptionError(
        "onnxruntime has optimized this file for one kind of CPU, and reordered its "
        "weights in blocks whose size it did not record. Pass --nchwc-block 16 if that "
        "CPU had AVX-512, and --nchwc-block 8 for any other x86 CPU. On a machine where "
        "onnxruntime runs the file rightly, --verify shows which it is."
    )


def _channels(x: Value, axis: int = 1) -> int:
    if x.rank != 4 or not isinstance(channels := x.dim(axis), int):
        raise UnsupportedError(f"{x!r} needs four axes and a fixed number of channels")
    return channels


def _require_blocks(x: Value, block: int, axis: int = 1) -> None:
    if _channels(x, axis) % block:
        raise InvalidModelError(f"{x!r} does not consist of blocks of {block} channels")


def _blocked(raw: RawNode, x: Value) -> Value:
    return raw.add(ChannelBlocks(x=x, block=_block(raw)))


def _in_order(raw: RawNode, blocked: Value) -> Value:
    """Nodes that do not mind the order are repeated on their operands in order."""
    block = _block(raw)
    _require_blocks(blocked, block)

    @functools.cache
    def ordered(value: Value) -> Value:
        node = value.producer
        if isinstance(node, ChannelBlocks) and not node.undo:
            return node.x
        if isinstance(node, Reshape) and _only_splits_blocks(node, block):
            return ordered(node.x)
        if node and _ignores_order(node, block):
            return raw.add(node.replace(**_with_operands(node, ordered)))
        if value.rank == 5:
            batch, blocks, height, width, _ = value.shape or ()
            whole = constant([batch, blocks * block, height, width])
            value = raw.op("Reshape", value, whole, allowzero=1)
        return raw.add(ChannelBlocks(x=value, block=block, undo=True))

    return ordered(blocked)


def _with_operands(node: Node, ordered: Callable[[Value], Value]) -> dict[str, Any]:
    if isinstance(node, Concat):
        return {"parts": tuple(map(ordered, node.parts))}
    fields = node.fields().items()
    return {key: ordered(x) for key, x in fields if isinstance(x, Value) and x.rank}


def _only_splits_blocks(node: Reshape, block: int) -> bool:
    """To broadcast, onnxruntime shows the true five axes, and then hides them again."""
    match sorted([node.x.shape or (), node.output.shape or ()], key=len):
        case [(batch, int(channels), height, width), five]:
            return five == (batch, channels / block, height, width, block)
    return False


def _ignores_order(node: Node, block: int) -> bool:
    result = node.output
    if isinstance(node, Concat):
        channels = (part.dim(1) for part in node.parts)
        are_whole = all(isinstance(c, int) and c % block == 0 for c in channels)
        return result.rank == 4 and result.axis(node.axis) == 1 and are_whole
    if not isinstance(node, _ELEMENTWISE):
        return False
    tensors = [x for x in node.inputs if x.rank != 0]
    if result.rank == 4:
        return all(x.shape == result.shape for x in tensors)
    blocks = (result.dim(1), block)
    return all(x.rank == 5 and (x.dim(1), x.dim(4)) == blocks for x in tensors)


@builder("ReorderInput", domain=DOMAIN)
def reorder_input(raw: RawNode) -> Value:
    """Limits: most files need `--nchwc-block`."""
    x = raw.input(0)
    if raw.flag("channels_last"):
        x = raw.op("Transpose", x, perm=(0, 3, 1, 2))
    missing = -_channels(x) % _block(raw)
    return _blocked(raw, raw.op("Pad", x, constant([0, 0, 0, 0, 0, missing, 0, 0])))


@builder("ReorderOutput", domain=DOMAIN)
def reorder_output(raw: RawNode) -> Value:
    y, channels = _in_order(raw, raw.input(0)), raw.int("channels")
    if not 0 <= _channels(y) - channels < _block(raw):
        raise InvalidModelError(
            f"{y!r} is not {channels} channels in blocks of {_block(raw)}"
        )
    y = raw.op("Slice", y, *map(constant, ([0], [channels], [1])))
    return raw.op("Transpose", y, perm=(0, 2, 3, 1)) if raw.flag("channels_last") else y


@builder("Conv", domain=DOMAIN)
def conv(raw: RawNode) -> Value:
    x, weight, block = raw.input(0), _weight_in_order(raw), _block(raw)
    # A first layer with few channels reads its input as it is.
    is_blocked = _channels(weight) >= block or raw.int("group", 1) > 1
    y = convolve(raw, _in_order(raw, x) if is_blocked else x, weight)
    residual = raw.optional(3)
    y = add_optional(raw, y, residual and _in_order(raw, residual))
    return _blocked(raw, activate(raw, y, raw.floats("activation_params", ())))


def _weight_in_order(raw: RawNode) -> Value:
    weight, block = raw.input(1), _block(raw)
    _require_blocks(weight, block, axis=0)
    if (data := weight.data) is None:
        raise UnsupportedError("its weight must be a constant")
    outputs, inputs, height, width = data.shape
    if inputs >= block:
        _require_blocks(weight, block)
    run = block if inputs >= block else 1
    stored = (outputs // block, inputs // run, height, width, run, block)
    ordered = data.reshape(stored).transpose((0, 5, 1, 4, 2, 3)).reshape(data.shape)
    return Value.of(ordered, weight.name, weight.role)


@builder("GlobalAveragePool", "GlobalMaxPool", domain=DOMAIN)
def global_pool(raw: RawNode) -> Value:
    return _blocked(raw, raw.op(raw.op_type, _in_order(raw, raw.input(0))))


@builder("AveragePool", "MaxPool", domain=DOMAIN)
def pool(raw: RawNode) -> Value:
    raw.ignore("storage_order")  # of the indices, which it does not give
    y = raw.op(
        raw.op_type,
        _in_order(raw, raw.input(0)),
        ceil_mode=raw.int("ceil_mode", None),
        count_include_pad=raw.int("count_include_pad", None),
        **window_attributes(raw),
    )
    return _blocked(raw, y)


@builder("Upsample", domain=DOMAIN)
def upsample(raw: RawNode) -> Value:
    x, scales = _in_order(raw, raw.input(0)), raw.ints("scales")
    mode = raw.choice("mode", "nearest", "linear", default="nearest")
    coordinates = raw.string("coordinate_transformation_mode", "asymmetric")
    y = raw.op(
        "Resize",
        *(x, None, constant(scales, DType.FLOAT32)),
        mode=mode,
        nearest_mode="floor",
        coordinate_transformation_mode="asymmetric"
        if mode == "nearest"
        else coordinates,
    )
    return _blocked(raw, y)
