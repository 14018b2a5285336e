"""The attention operators of onnxruntime."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.attention import (
    ExplicitAttention,
    attend,
    merge_heads,
    rotate,
    split_heads,
)
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.microsoft.operands import fixed, split_along
from onnx_import.ir.nodes.microsoft.rotary import positions_from
from onnx_import.ir.nodes.microsoft.shared_buffer import Cache, with_cache
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"
DEFAULT_FILL = -10000.0
ROTARY_BASE = 10000.0


class PaddingBias(Node):
    """An additive mask from lengths, or from a mask of ones and zeros."""

    mask: Value
    key: Value
    fill: float

    def infer(self) -> TensorType:
        return TensorType(self.key.dtype, (self.key.dim(0), 1, None, self.key.dim(2)))


class CausalBias(Node):
    """Finite, so a row that is all padding attends evenly, future keys included."""

    query: Value
    key: Value
    bias: Value | None
    offset: Value

    def infer(self) -> TensorType:
        return TensorType(self.key.dtype)


def attend_padded(
    raw: RawNode,
    node: ExplicitAttention,
    padding: Value | None,
    past_length: Value,
) -> Sequence[Value | None]:
    """What Attention and MultiHeadAttention share. `node.mask` is their attention bias."""
    query, key, mask = node.query, node.key, None
    fill = raw.float("mask_filter_value", DEFAULT_FILL)
    if padding is not None:
        if padding.rank == 4:
            padding = _current_part(raw, padding, node)
        mask = raw.add(PaddingBias(mask=padding, key=key, fill=fill))
    causal = raw.flag("unidirectional") and query.dim(2) != 1
    if causal and (mask or node.mask or node.stage or query.dim(2) != key.dim(2)):
        mask = raw.add(CausalBias(query=query, key=key, bias=mask, offset=past_length))
        causal = False
    if node.mask is not None:
        mask = raw.op("Add", mask, node.mask) if mask else node.mask
    scale = raw.float("scale", 0.0) or None
    y, scores = attend(raw, node.replace(mask=mask, scale=scale), causal=causal)
    assert y is not None
    return merge_heads(raw, y), scores


def _current_part(raw: RawNode, mask: Value, node: ExplicitAttention) -> Value:
    """Megatron's mask is a square for the longest text: [batch, 1, length, length]."""
    queries, keys = node.query.dim(2), node.key.dim(2)
    square = raw.op("Squeeze", mask, constant([1]))
    bounds = [keys - queries, 0], [keys, keys], [1, 2]
    return raw.op("Slice", square, *map(constant, bounds))


@builder("Attention", domain=DOMAIN)
def attention(raw: RawNode) -> list[Value | None]:
    packed = raw.add(Linear(x=raw.input(0), weight=raw.input(1), bias=raw.optional(2)))
    raw.optional(6)  # past_sequence_length matters only for a shared buffer
    used = raw.input(6) if raw.flag("past_present_share_buffer") else None
    cache = stacked_cache(raw, raw.optional(4))._replace(used=used)
    return attend_packed(raw, packed, raw.optional(3), cache, raw.optional(5))


@builder("DecoderMaskedSelfAttention", domain=DOMAIN)
def decoder_masked_self_attention(raw: RawNode) -> list[Value | None]:
    raw.ignore("past_present_share_buffer")  # it works on nothing else
    raw.optional(7)  # beam_width is also a size of cache_indirection
    packed = raw.add(Linear(x=raw.input(0), weight=raw.input(1), bias=raw.optional(2)))
    cache = stacked_cache(raw, raw.input(4))
    cache = cache._replace(used=raw.input(6), beams=raw.optional(8))
    return attend_packed(raw, packed, raw.optional(3), cache, raw.optional(5))


def stacked_cache(raw: RawNode, past: Value | None) -> Cache:
    key, value = (past and raw.op("Gather", past, constant(i)) for i in (0, 1))
    return Cache(key, value)


def attend_packed(
    raw: RawNode,
    packed: Value,
    padding: Value | None,
    cache: Cache,
    bias: Value | None,
) -> list[Value | None]:
    """Attention's outputs, from its projected queries, keys and values side by side."""
    node = split_projection(raw, packed).replace(mask=bias)
    width = raw.int("rotary_embedding_dim", 0)
    if raw.flag("do_rotary"):
        node = _rotated(raw, node, cache.length, width or fixed(node.key.dim(3)))
    node, *kept = with_cache(raw, node, cache)
    y, _ = attend_padded(raw, node, padding, cache.length)
    if not raw.has_output(1):
        return [y]
    pair = (raw.op("Unsqueeze", x, constant([0])) for x in kept)
    return [y, raw.op("Concat", *pair, axis=0)]


def split_projection(raw: RawNode, packed: Value) -> ExplicitAttention:
    """The operands that lie side by side in a product with input 1."""
    weight, heads = raw.input(1), raw.count("num_heads")
    widths = raw.ints("qkv_hidden_sizes", ()) or [fixed(weight.dim(1)) // 3] * 3
    query, key, value = (
        split_heads(raw, x, heads) for x in split_along(raw, packed, widths)
    )
    return ExplicitAttention(query=query, key=key, value=value)


def _rotated(
    raw: RawNode, node: ExplicitAttention, start: Value, width: int
) -> ExplicitAttention:
    """GPT-NeoX's rotation of the first `width` features."""
    start = raw.op("Cast", start, to=DType.INT64)
    positions = positions_from(raw, start, node.query.dim(2))
    positions = raw.op("Cast", positions, to=DType.FLOAT32)
    speeds = [ROTARY_BASE ** (-index / width) for index in range(0, width, 2)]
    column = raw.op("Unsqueeze", positions, constant([-1]))
    turns = raw.op("Mul", column, constant(speeds, DType.FLOAT32))
    angles = [
        raw.op("Cast", raw.op(function, turns), to=node.query.dtype)
        for function in ("Cos", "Sin")
    ]
    query, key = (rotate(raw, x, angles, 0, False) for x in (node.query, node.key))
    return node.replace(query=query, key=key)


@builder("MultiHeadAttention", domain=DOMAIN)
def multi_head_attention(raw: RawNode) -> list[Value | None]:
    """Limits: with `cache_indirection`, the mask has two axes, and values are as wide
    as keys.
    """
    operands = [x for x in map(raw.optional, range(3)) if x is not None]
    node = separate_heads(raw, operands, raw.optional(3)).replace(mask=raw.optional(5))
    cache = Cache(*map(raw.optional, (6, 7, 8, 9)))
    return _attend_cached(raw, node, raw.optional(4), cache)


@builder("DecoderMaskedMultiHeadAttention", domain=DOMAIN)
def decoder_masked_multi_head_attention(raw: RawNode) -> list[Value | None]:
    """Limits: for cross-attention, keys and values have four axes."""
    raw.ignore("past_present_share_buffer", "output_qk")  # inputs and outputs say it
    raw.optional(8)  # beam_width is also a size of cache_indirection
    cache = Cache(*map(raw.optional, (5, 6, 7, 9)))
    if raw.optional(1) is None:
        widths = [fixed(raw.input(0).dim(2)) // 3] * 3
        operands = split_along(raw, raw.input(0), widths)
    else:
        operands = [raw.input(index) for index in range(3)]
    if cache.key is None and operands[1].rank != 4:
        raise UnsupportedError("without a past, its keys must have four axes")
    node = separate_heads(raw, operands, raw.optional(10)).replace(mask=raw.optional(4))
    return _attend_cached(raw, node, raw.optional(3), cache)


def _attend_cached(
    raw: RawNode, node: ExplicitAttention, padding: Value | None, cache: Cache
) -> list[Value | None]:
    if cache.follows_beams and padding and padding.rank != 2:
        raise UnsupportedError("cache_indirection needs a mask with two axes")
    node, key, value = with_cache(raw, node, cache)
    node = node.replace(stage="masked" if raw.has_output(3) else None)
    y, scores = attend_padded(raw, node, padding, cache.length)
    return [y, key, value, scores]


def separate_heads(
    raw: RawNode, operands: Sequence[Value], bias: Value | None
) -> ExplicitAttention:
    """The query, key and value of MultiHeadAttention, with their biases."""
    if not operands:
        raise InvalidModelError("its query is missing")
    if len(operands) < 3:  # the last is [batch, length, heads, 2 or 3, size]
        *operands, packed = operands
        for index in range(3 - len(operands)):
            part = raw.op("Gather", packed, constant(index), axis=3)
            operands.append(raw.op("Reshape", part, constant([0, 0, -1])))
    if bias is not None:
        width = fixed(operands[0].dim(2))
        parts = _bias_parts(raw, bias, [width, width, fixed(bias.dim(0)) - 2 * width])
        # Keys and values that have heads come from a cache, and hold their bias.
        operands = [
            x if x.rank == 4 else raw.op("Add", x, part)
            for x, part in zip(operands, parts)
        ]
    heads = raw.count("num_heads")
    query, key, value = (
        x if x.rank == 4 else split_heads(raw, x, heads) for x in operands
    )
    return ExplicitAttention(query=query, key=key, value=value)


def _bias_parts(raw: RawNode, bias: Value, widths: list[int]) -> list[Value]:
    """Constant parts stay constants, so that each can join its nn.Linear."""
    if min(widths) < 0:
        raise InvalidModelError(f"{bias!r} is too short")
    if (data := bias.data) is None:
        return split_along(raw, bias, widths)

    def part(start: int, stop: int) -> Value:
        return Value.of(data.run(start, stop), bias.name, bias.role)

    bounds = itertools.accumulate(widths, initial=0)
    return list(itertools.starmap(part, itertools.pairwise(bounds)))
