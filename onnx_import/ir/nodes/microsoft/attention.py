"""The attention operators of onnxruntime."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from onnx_import.errors import UnsupportedError
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.attention import (
    ExplicitAttention,
    after_past,
    attend,
    merge_heads,
    split_heads,
)
from onnx_import.ir.nodes.matmul import Linear
from onnx_import.ir.nodes.microsoft.operands import fixed, refuse, split_last
from onnx_import.ir.reader.raw import RawNode
from onnx_import.ir.reader.registry import builder

DOMAIN = "com.microsoft"
DEFAULT_FILL = -10000.0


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


def _attend_padded(
    raw: RawNode,
    node: ExplicitAttention,
    padding: Value | None,
    past: Value | None,
) -> Sequence[Value | None]:
    """What Attention and MultiHeadAttention share. `node.mask` is their attention bias."""
    query, key, mask = node.query, node.key, None
    fill = raw.float("mask_filter_value", DEFAULT_FILL)
    if padding is not None:
        if padding.rank == 4:
            raise UnsupportedError("a mask with four axes is not supported")
        mask = raw.add(PaddingBias(mask=padding, key=key, fill=fill))
    causal = raw.flag("unidirectional") and query.dim(2) != 1
    if causal and (mask or node.mask or node.stage or query.dim(2) != key.dim(2)):
        offset = constant(past.dim(2) if past else 0)
        mask = raw.add(CausalBias(query=query, key=key, bias=mask, offset=offset))
        causal = False
    if node.mask is not None:
        mask = raw.op("Add", mask, node.mask) if mask else node.mask
    scale = raw.float("scale", 0.0) or None
    y, scores = attend(raw, node.replace(mask=mask, scale=scale), causal=causal)
    assert y is not None
    return merge_heads(raw, y), scores


@builder("Attention", domain=DOMAIN)
def attention(raw: RawNode) -> list[Value | None]:
    """Limits: no `do_rotary`, shared cache buffer or mask with four axes."""
    raw.optional(6)  # past_sequence_length matters only for a shared buffer
    packed = raw.add(Linear(x=raw.input(0), weight=raw.input(1), bias=raw.optional(2)))
    return attend_packed(raw, packed, raw.optional(3), raw.optional(4), raw.optional(5))


def attend_packed(
    raw: RawNode,
    packed: Value,
    padding: Value | None,
    past: Value | None,
    bias: Value | None,
) -> list[Value | None]:
    """Attention's outputs, from its projected queries, keys and values side by side."""
    refuse(raw, "do_rotary", "past_present_share_buffer")
    raw.ignore("rotary_embedding_dim")
    weight, heads = raw.input(1), raw.int("num_heads")
    widths = raw.ints("qkv_hidden_sizes", ()) or [fixed(weight.dim(1)) // 3] * 3
    query, key, value = (
        split_heads(raw, x, heads) for x in split_last(raw, packed, widths)
    )
    past_key, past_value = (
        past and raw.op("Gather", past, constant(i)) for i in (0, 1)
    )
    key, value = after_past(raw, past_key, key), after_past(raw, past_value, value)
    node = ExplicitAttention(query=query, key=key, value=value, mask=bias)
    y, _ = _attend_padded(raw, node, padding, past_key)
    if not raw.has_output(1):
        return [y]
    pair = (raw.op("Unsqueeze", x, constant([0])) for x in (key, value))
    return [y, raw.op("Concat", *pair, axis=0)]


@builder("MultiHeadAttention", domain=DOMAIN)
def multi_head_attention(raw: RawNode) -> list[Value | None]:
    """Limits: no shared cache buffer, and no cache indirection for beam search."""
    refuse(raw, past_sequence_length=8, cache_indirection=9)
    query, key, value = _separate_heads(raw)
    key = after_past(raw, raw.optional(6), key)
    value = after_past(raw, raw.optional(7), value)
    node = ExplicitAttention(
        query=query,
        key=key,
        value=value,
        mask=raw.optional(5),
        stage="masked" if raw.has_output(3) else None,
    )
    y, scores = _attend_padded(raw, node, raw.optional(4), raw.optional(6))
    return [y, key, value, scores]


def _separate_heads(raw: RawNode) -> list[Value]:
    """The query, key and value of MultiHeadAttention, with their biases."""
    operands = [x for x in map(raw.optional, range(3)) if x is not None]
    if len(operands) < 3:  # the last is [batch, length, heads, 2 or 3, size]
        packed = operands.pop()
        for index in range(3 - len(operands)):
            part = raw.op("Gather", packed, constant(index), axis=3)
            operands.append(raw.op("Reshape", part, constant([0, 0, -1])))
    if (bias := raw.optional(3)) is not None:
        width = fixed(operands[0].dim(2))
        parts = _bias_parts(raw, bias, [width, width, fixed(bias.dim(0)) - 2 * width])
        # Keys and values that have heads come from a cache, and hold their bias.
        operands = [
            x if x.rank == 4 else raw.op("Add", x, part)
            for x, part in zip(operands, parts)
        ]
    heads = raw.int("num_heads")
    return [x if x.rank == 4 else split_heads(raw, x, heads) for x in operands]


def _bias_parts(raw: RawNode, bias: Value, widths: list[int]) -> list[Value]:
    """Constant parts stay constants, so that each can join its nn.Linear."""
    if (data := bias.data) is None:
        return split_last(raw, bias, widths)

    def part(start: int, stop: int) -> Value:
        return Value.of(data.run(start, stop), bias.name, bias.role)

    bounds = itertools.accumulate(widths, initial=0)
    return list(itertools.starmap(part, itertools.pairwise(bounds)))
