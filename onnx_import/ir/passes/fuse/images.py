"""Idioms of convolutional networks: Caffe's scaled norm, padded pools and channel shuffles."""

from __future__ import annotations

import math

from onnx_import.ir.core.graph import Value
from onnx_import.ir.nodes.activations import Clip
from onnx_import.ir.nodes.arithmetic import Binary
from onnx_import.ir.nodes.fused import ChannelShuffle
from onnx_import.ir.nodes.norm import BatchNorm
from onnx_import.ir.nodes.padding import Pad
from onnx_import.ir.nodes.pooling import AveragePool, MaxPool
from onnx_import.ir.nodes.reshape import Reshape, Transpose
from onnx_import.ir.passes.cleanup.weights import has_checkpoint_key
from onnx_import.ir.passes.fuse.layers import spatial_pads, weight_along
from onnx_import.ir.passes.fuse.norms import is_placeholder
from onnx_import.ir.passes.pattern import (
    Match,
    Var,
    fuses,
    number_in,
    op,
    operand_orders,
)
from onnx_import.ir.passes.rewrite import (
    Declined,
    Replacement,
    Rewriter,
    Rules,
    kind_of,
)

RULES = Rules()


@RULES.on("Mul", "Add")
def scaled_batch_norm(node: Binary, rewriter: Rewriter) -> Replacement:
    """Caffe's BatchNorm has no weights, and its Scale layer holds them."""
    for result, operand in operand_orders(node):
        norm = rewriter.local(result)
        if not isinstance(norm, BatchNorm) or (result.rank or 0) < 2:
            continue
        if weight := weight_along(operand, result, [1], norm, rewriter):
            if has_checkpoint_key(weight):
                raise Declined(f"it would change the key {weight.name!r}")
            if node.op == "Add" and is_placeholder(norm.bias, 0):
                return norm.replace(bias=weight)
            if is_placeholder(norm.bias, 0) and is_placeholder(norm.scale, 1):
                return norm.replace(scale=weight)
            raise Declined("the norm has weights of its own")
    return None


@RULES.on(AveragePool, MaxPool)
def pool_padding(node: AveragePool | MaxPool, rewriter: Rewriter) -> Replacement:
    pad, window = rewriter.private(node.x), node.window
    if not isinstance(pad, Pad) or pad.mode != "constant":
        return None
    if window.is_padded or window.is_dilated or node.ceil_mode or len(node.outputs) > 1:
        raise Declined("the pool has padding, dilation or indices of its own")
    before, after = spatial_pads(pad, window.rank)
    sizes = zip(before, window.kernel)
    if before != after or not all(isinstance(k, int) and p <= k // 2 for p, k in sizes):
        raise Declined("the padding is uneven, or wider than half a window")
    fill = number_in(pad.fill) if pad.fill else 0
    padded = node.replace(x=pad.x, window=window.with_pads(before, after))
    if isinstance(node, AveragePool) and fill == 0:
        return padded.replace(count_include_pad=True)
    if isinstance(node, MaxPool) and fill is not None and fill <= _lower_bound(pad.x):
        return padded
    raise Declined("the padding would show in the result")


def _lower_bound(x: Value) -> float:
    if x.producer and kind_of(x.producer) == "Relu":
        return 0
    if isinstance(clip := x.producer, Clip) and clip.min and clip.max:
        low, high = number_in(clip.min), number_in(clip.max)
        if low is not None and high is not None and low <= high:
            return low
    return -math.inf


_groups = Var("groups", op(Reshape, Var("x")))


@fuses(RULES, Var("result", op(Reshape, Var("swapped", op(Transpose, _groups)))))
def channel_shuffle(match: Match, rewriter: Rewriter) -> Replacement:
    shape, split = match.x.shape, match.groups.shape
    if not shape or not split or len(shape) < 3 or len(split) < 4:
        return None
    if match.swapped.producer.perm != (0, 2, 1, *range(3, len(split))):
        return None
    groups, size = split[1:3]
    if not (isinstance(groups, int) and isinstance(size, int) and groups * size):
        return None
    if (split[0], groups * size) != shape[:2] or match.result.shape != shape:
        return None
    return ChannelShuffle(x=match.x, groups=groups)
