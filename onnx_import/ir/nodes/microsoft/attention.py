"""The attention operators of onnxruntime."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from onnx_import.errors import InvalidModelError, UnsupportedError
from onnx_import.ir.core.dtypes import DType
from onnx_import.ir.core.graph import Node, Value, constant
from onnx_import.ir.core.sizes import Dim, formula
from onnx_import.ir.core.types import TensorType
from onnx_import.ir.nodes.attention import (
    AttentionMask,
    ExplicitAttention,
    after_past,
    attend,
    merge_heads,
    rotate,
    rotation_angles,
    split_heads,
)
from onnx_import.ir.nodes.matmul import Linear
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


class WriteCache(Node):
    past: Value
    new: Value
    start: Value
    total: Value

    def infer(self) -> TensorType:
        new, total = self.new, self.total.dims
        length = formula("max", self.past.dim(2), total[0]) if total else None
        return TensorType(new.dtype, (new.dim(0), new.dim(1), length, new.dim(3)))


def _refuse(raw: RawNode, *flags: str, **inputs: int) -> None:
    used = [name for name in flags if raw.flag(name)]
    used += [name for name, index in inputs.items() if raw.optional(index)]
    if used:
        raise UnsupportedError(f"{used[0]} is not supported")


def _fixed(size: Dim) -> int:
    if not isinstance(size, int):
        raise UnsupportedError("its hidden size is not fixed")
    return size


def _split(raw: RawNode, x: Value, widths: Sequence[int]) -> list[Value]:
    operands = [x, constant(list(widths))]
    return raw.owner.call("Split", operands, {"axis": -1}, len(widths), raw.origin)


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
    _refuse(raw, "do_rotary", "past_present_share_buffer")
    raw.ignore("rotary_embedding_dim")
    weight, heads = raw.input(1), raw.int("num_heads")
    widths = raw.ints("qkv_hidden_sizes", ()) or [_fixed(weight.dim(1)) // 3] * 3
    query, key, value = (
        split_heads(raw, x, heads) for x in _split(raw, packed, widths)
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
    _refuse(raw, past_sequence_length=8, cache_indirection=9)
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
        width = _fixed(operands[0].dim(2))
        parts = _bias_parts(raw, bias, [width, width, _fixed(bias.dim(0)) - 2 * width])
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
        return _split(raw, bias, widths)

    def part(start: int, stop: int) -> Value:
        cut = data.derive(f"[{start}:{stop}]", lambda a: a[start:stop], (stop - start,))
        return Value.of(cut, bias.name, bias.role)

    bounds = itertools.accumulate(widths, initial=0)
    return list(itertools.starmap(part, itertools.pairwise(bounds)))


@builder("GroupQueryAttention", domain=DOMAIN)
def group_query_attention(raw: RawNode) -> list[Value | None]:
    """Limits: no quantized or window-sized cache, fused query and key norms,
    `query_seqlens`, or scores before the softmax. Under a local window, the rows for
    a prompt's padding may differ from onnxruntime's.
    """
    _refuse(raw, "sliding_window_cache", k_scale=12, v_scale=13, q_norm_weight=14)
    _refuse(raw, k_norm_weight=15, query_seqlens=16)
    raw.ignore("kv_cache_bit_width", "q_norm_epsilon", "k_norm_epsilon")
    raw.ignore("qk_norm_epsilon")
    for name in ("k_quant_type", "v_quant_type"):
        raw.choice(name, "NONE", default="NONE")
    query, key, value = _grouped_heads(raw)
    last = raw.op("Cast", raw.input(5), to=DType.INT64)
    if last.rank != 1:
        last = raw.op("Reshape", last, constant([-1]))
    lengths = raw.op("Add", last, constant(1))
    start = _first_position(raw, lengths, query)
    # A layer that borrows another's cache brings no keys of its own.
    may_borrow = key.dim(2) != query.dim(2)
    interleaved = raw.flag("rotary_interleaved")
    if raw.flag("do_rotary"):
        positions = _rotary_positions(raw, start, query.dim(2))
        angles = rotation_angles(raw, [raw.input(7), raw.input(8)], positions)
        query = rotate(raw, query, angles, 0, interleaved)
        if may_borrow:
            bounds = [constant([bound]) for bound in (0, key.dim(2), -2)]
            angles = [raw.op("Slice", angle, *bounds) for angle in angles]
        key = rotate(raw, key, angles, 0, interleaved)
    if raw.optional(3) is not None:
        kept = _first_position(raw, lengths, key) if may_borrow else start
        key, value = (
            raw.add(WriteCache(past=past, new=new, start=kept, total=raw.input(6)))
            for past, new in [(raw.input(3), key), (raw.input(4), value)]
        )
    window = raw.int("local_window_size", -1)
    mask = AttentionMask(
        query=query,
        key=key,
        mask=raw.optional(10),
        offset=start,
        lengths=lengths,
        left=window - 1 if window > 0 else None,
        right=0 if raw.flag("causal", True) else None,
    )
    is_smooth = raw.int("smooth_softmax", 0) == 1
    if raw.int("qk_output", 0) != 2 and raw.has_output(3):
        raise UnsupportedError("scores before the softmax are not supported")
    node = ExplicitAttention(
        query=query,
        key=key,
        value=value,
        mask=raw.add(mask),
        scale=raw.float("scale", 0.0) or None,
        softcap=raw.float("softcap", 0.0) or None,
        sinks=raw.optional(11) or (constant(0, query.dtype) if is_smooth else None),
        stage="weights" if raw.has_output(3) else None,
    )
    y, scores = attend(raw, node)
    assert y is not None
    if scores is not None:  # a cache may have rows to spare
        total = raw.op("Reshape", raw.input(6), constant([1]))
        bounds = [constant([0], total.dtype), total, constant([3], total.dtype)]
        scores = raw.op("Slice", scores, *bounds)
    return [merge_heads(raw, y), key, value, scores]


def _first_position(raw: RawNode, lengths: Value, new: Value) -> Value:
    """A first prompt is padded on the right, so it can be longer than its length."""
    return raw.op("Max", raw.op("Sub", lengths, constant(new.dim(2))), constant(0))


def _grouped_heads(raw: RawNode) -> list[Value]:
    heads = [raw.int("num_heads"), *[raw.int("kv_num_heads")] * 2]
    if heads[0] % heads[1]:
        raise InvalidModelError(f"{heads[0]} heads cannot share {heads[1]} keys")
    if raw.optional(1) is None:
        size = _fixed(raw.input(0).dim(2)) // sum(heads)
        operands = _split(raw, raw.input(0), [count * size for count in heads])
    else:
        operands = [raw.input(index) for index in range(3)]
    return [split_heads(raw, x, count) for x, count in zip(operands, heads)]


def _rotary_positions(raw: RawNode, start: Value, length: Dim) -> Value:
    """Of given positions, a first prompt uses only the very first, and counts on."""
    if (given := raw.optional(9)) is None:
        return _positions(raw, start, length)
    first = raw.op("Gather", raw.op("Reshape", given, constant([-1])), constant(0))
    total = raw.input(6)
    is_prompt = raw.op("Equal", total, constant(length, total.dtype))
    return raw.op("Where", is_prompt, _positions(raw, first, length), given)


def _positions(raw: RawNode, start: Value, length: Dim) -> Value:
    steps = raw.op("Range", constant(0), constant(length), constant(1))
    return raw.op("Add", raw.op("Reshape", start, constant([-1, 1])), steps)


@builder("RotaryEmbedding", domain=DOMAIN)
def rotary_embedding(raw: RawNode) -> Value:
    """Limits: no packed batches."""
    _refuse(raw, "is_packed_batching")
    raw.ignore("scale")  # onnxruntime does not apply it either
    x, positions, caches = raw.input(0), raw.input(1), [raw.input(2), raw.input(3)]
    if positions.rank is None or x.rank is None:
        raise UnsupportedError("the ranks of its input and positions must be known")
    if positions.rank < 2:  # the position of the first token
        positions = _positions(raw, positions, x.dim(-2))
    angles = rotation_angles(raw, caches, positions)
    heads, pairs = raw.int("num_heads", 0), raw.int("rotary_embedding_dim", 0) // 2
    if pairs:
        bounds = [constant([bound]) for bound in (0, pairs, -1)]
        angles = [raw.op("Slice", angle, *bounds) for angle in angles]
    elif x.rank == 3:
        heads = _fixed(x.dim(2)) // (2 * _fixed(caches[0].dim(1)))
    return rotate(raw, x, angles, heads, raw.flag("interleaved"))
